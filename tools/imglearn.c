#include "cli/file_list.h"
#include "learn/learn.h"

#include <fnmatch.h>

static const char *const method_names[] = { "cnn",      "svm",  "logistic",  "knn",
                                            "detector", "rcnn", "surrogate", NULL };

static learn_fn *const methods[] = { learn_cnn,        learn_classifier, learn_classifier,
                                     learn_classifier, learn_detector,   learn_rcnn,
                                     learn_surrogate };

static int method = LEARN_CNN;
static struct learn_options job = { .validation = -1, .decay = -1 };
static struct size size;
static struct file_list masks;
static char **arguments;

static void add_masks(const char *path)
{
    file_list_add(&masks, path, arguments);
}

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "what to train; other options may imply it",
      CLI_CHOICE(&method, method_names) },
    { 'l', "labels", "FILE", "the class of each frame, one a line (default: the folders' names)",
      CLI_FILE(&job.labels_path) },
    { 0, "boxes", "FILE", "the objects in each picture: a table, VOC XML or COCO JSON",
      CLI_FILE(&job.boxes_path) },
    { 0, "masks", "FILES", "a label map for each picture: files, a stream or a folder",
      CLI_CALL(add_masks) },
    { 0, "foreground", NULL, "all values but 0 in those maps are one class",
      CLI_FLAG(&job.foreground) },
    { 0, "size", "WxH", "of the model's input, window or patch (default: to suit the pictures)",
      CLI_SIZE(&size, 4096) },
    { 0, "validation", "SHARE", "of the examples, held out to measure accuracy; 0 is none",
      CLI_LEVEL(&job.validation, 0, 0.9) },
    { 'n', "network", "MODEL", "build on this trained network, such as a published ResNet",
      CLI_FILE(&job.network_path) },
    { 0, "layer", "NAME", "of that network, whose output gives the features",
      CLI_TEXT(&job.layer) },
    { 0, "features", "LIST",
      "any of pixels, histogram, hog, sift and network (default: hog,histogram, or the network)",
      CLI_TEXT(&job.features) },
    { 0, "words", "N", "in the vocabulary of sift", CLI_INTEGER(&job.words, 2, 4096) },
    { 'c', "cost", "C", "of errors, against large weights (default: to suit the examples)",
      CLI_REAL(&job.cost, 1e-9, 1e9) },
    { 'k', "neighbors", "N", "that vote in knn", CLI_INTEGER(&job.neighbors, 1, 100) },
    { 'a', "architecture", "FILE", "the network's layers; see lightpipe-model(5)",
      CLI_FILE(&job.architecture_path) },
    { 'e', "epochs", "N", "passes over the examples", CLI_INTEGER(&job.epochs, 1, 100000) },
    { 0, "batch", "N", "examples in a step", CLI_INTEGER(&job.batch, 1, 65536) },
    { 0, "rate", "R", "the peak learning rate", CLI_REAL(&job.rate, 1e-9, 100) },
    { 0, "decay", "R", "of the weights", CLI_REAL(&job.decay, 0, 10) },
    { 0, "freeze", "LAYER", "leave the network as it is up to this layer", CLI_TEXT(&job.freeze) },
    { 0, "augment", "LIST",
      "none, or any of shift, flip, rotate, spin, scale, color, contrast and blur",
      CLI_TEXT(&job.augment) },
    { 0, "checkpoint", "FILE", "where unfinished training is kept and resumed from",
      CLI_FILE(&job.checkpoint_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imglearn",
    .summary = "train an image classifier, object detector, per-pixel model or descriptor",
    .operands = "[IMAGE|FOLDER]...",
    .example =
        "printf 'a\\nb\\nb\\n' | imglearn --method svm --labels - video.ppm -o m.safetensors",
    .writes = WRITES_MODELS,
    .options = options,
};

static const void *const training_options[] = {
    &job.architecture_path, &job.epochs, &job.batch, &job.rate, &job.decay, &job.freeze,
    &job.checkpoint_path
};

static enum learn_method implied_method(void)
{
    bool descends = job.augment != NULL;
    for (int i = 0; i < COUNT(training_options); i++)
        descends |= cli_given(training_options[i]);
    if (job.boxes_path)
        return job.network_path ? LEARN_RCNN : LEARN_DETECTOR;
    if (job.neighbors)
        return LEARN_KNN;
    if (descends || (job.mask_count && !job.cost))
        return LEARN_CNN;
    return job.network_path ? LEARN_LOGISTIC : job.features || job.cost ? LEARN_SVM : LEARN_CNN;
}

static void refuse_idle_options(void)
{
    bool detects = method == LEARN_DETECTOR || method == LEARN_RCNN;
    bool descends = method == LEARN_CNN || method == LEARN_SURROGATE;
    bool classifies = !detects && !descends && !job.mask_count;
    bool has_head = method == LEARN_CNN && job.mask_count && job.network_path;
    if (job.mask_count && (method == LEARN_KNN || method == LEARN_SURROGATE))
        fail_usage("--masks does not apply to --method %s", method_names[method]);
    if (detects && !job.boxes_path)
        fail_usage("--method %s needs --boxes", method_names[method]);
    cli_only_with(&job.boxes_path, detects, "to --method detector and rcnn");
    cli_only_with(&job.labels_path, !detects && method != LEARN_SURROGATE, "to classifiers");
    cli_only_with(&job.validation, !detects, "to classifiers and --method surrogate");
    cli_only_with(&job.network_path, method != LEARN_DETECTOR && method != LEARN_SURROGATE,
                  "to classifiers and --method rcnn");
    cli_only_with(&job.layer, job.network_path, "with --network");
    cli_only_with(&job.foreground, job.mask_count && !detects, "to per-pixel classifiers");
    cli_only_with(&job.features, classifies, "to --method svm, logistic and knn without --masks");
    cli_only_with(&job.words, job.features && strcasestr(job.features, "sift"),
                  "to --features sift");
    cli_only_with(&job.cost, !descends && method != LEARN_KNN,
                  "to --method svm, logistic, detector and rcnn");
    cli_only_with(&job.neighbors, method == LEARN_KNN, "to --method knn");
    cli_only_with(&job.augment, (descends && !has_head) || detects,
                  "to detectors, and where a whole network is trained");
    for (int i = 0; i < COUNT(training_options); i++)
        cli_only_with(training_options[i], descends, "to --method cnn and surrogate");
    cli_only_with(&job.architecture_path, !job.network_path, "without --network");
    cli_only_with(&job.freeze, job.network_path && !job.mask_count,
                  "where a whole --network is tuned");
}

int main(int argc, char **argv)
{
    arguments = argv;
    struct cli cli = cli_parse(&tool, argc, argv);
    struct file_list operands = { 0 };
    struct picture_files maps = file_list_finish(&masks, &cli, &operands);
    job.mask_paths = maps.paths.items;
    job.mask_count = (int)maps.paths.count;
    job.method = method = cli_given(&method) ? method : (int)implied_method();
    job.model_path = cli.output && strcmp(cli.output, "-") != 0 ? cli.output : NULL;
    job.seed = cli.seed;
    job.width = size.width;
    job.height = size.height;
    refuse_idle_options();

    bool by_folder =
        !job.labels_path && !job.boxes_path && !job.mask_count && method != LEARN_SURROGATE;
    struct picture_files files =
        picture_files_list(operands.words.items, (int)operands.words.count, by_folder);
    job.paths = files.paths.items;
    job.folder_names = files.folders.items;
    job.path_count = (int)files.paths.count;
    if (job.boxes_path && job.path_count && fnmatch("*.xml", job.paths[0], FNM_CASEFOLD) == 0)
        fail_usage("--boxes takes one file or folder; name the folder that holds %s", job.paths[0]);
    if (job.labels_path && strcmp(job.labels_path, "-") == 0 && !job.path_count)
        fail_usage("the labels come from standard input, so name the pictures");

    struct output *out = output_open(cli.output);
    if (out->is_terminal)
        fail_usage("a model is not for a terminal; give -o MODEL");
    (job.mask_count && !job.boxes_path ? learn_pixels : methods[method])(&job, out);
    output_commit(out);
    picture_files_finish(&files);
    picture_files_finish(&maps);
    free(operands.words.items);
    return STATUS_DONE;
}
