#include "cli/classify_run.h"
#include "learn/pixel_classifier.h"

static struct classify_run run = { .top = 1 };
static const char *model_path, *labels_path;
static bool dense;

static const struct cli_option options[] = {
    { 'm', "model", "MODEL", "from imglearn, or a published ResNet", CLI_FILE(&model_path) },
    { 'l', "labels", "FILE", "names for the model's classes, one a line", CLI_FILE(&labels_path) },
    { 'k', "top", "N", "rows for each frame, best first", CLI_INTEGER(&run.top, 1, MAX_CLASSES) },
    { 0, "features", NULL, "give each frame's features instead", CLI_FLAG(&run.gives_features) },
    { 0, "layer", "NAME", "give the output of this layer of a network as the features",
      CLI_TEXT(&run.layer) },
    { 0, "dense", NULL, "slide a network over the whole picture, for an array of its results",
      CLI_FLAG(&dense) },
    { 0, "scale", "F", "resize pictures by this, for --dense or a per-pixel model",
      CLI_REAL(&run.scale, 0.001, 64) },
    { 0, "draw", NULL, "paint a per-pixel model's classes on the picture", CLI_FLAG(&run.draws) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgclassify",
    .summary = "recognise pictures with a trained model: classes, features or per-pixel scores",
    .operands = "[IMAGE|FOLDER]...",
    .example =
        "printf 'a\\nb\\nb\\n' | imglearn -m svm -l - video.ppm | imgclassify -m - photo.jpg",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static enum format output_format(enum format asked, bool per_pixel)
{
    enum format usual = run.draws ? FORMAT_PNM : per_pixel || dense ? FORMAT_NPY : FORMAT_TSV;
    enum format format = asked == FORMAT_DEFAULT ? usual : asked;
    const char *name = format_names[format];
    bool holds_labels = format == FORMAT_PNM || format == FORMAT_PGM || format == FORMAT_PAM ||
                        format == FORMAT_PNG;
    if (run.draws && (is_table_format(format) || is_float_format(format)))
        fail_usage("--draw makes a picture, not %s", name);
    if (dense && format != FORMAT_NPY)
        fail_usage("--dense writes npy, not %s", name);
    if (!run.draws && format != FORMAT_NPY && !is_table_format(format) &&
        !(per_pixel && holds_labels))
        fail_usage(per_pixel ? "scores go to npy, and a label map to pgm or png; %s needs --draw"
                             : "this model gives tsv, json or npy, not %s",
                   name);
    return format;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (!model_path)
        fail_usage("give --model MODEL; imglearn makes one");
    if ((strcmp(model_path, "-") == 0 || (labels_path && strcmp(labels_path, "-") == 0)) &&
        !cli.operand_count)
        fail_usage("standard input is taken, so name the pictures");
    struct model *model = model_open(model_path);
    bool per_pixel = strcmp(model->kind, PIXELS_KIND) == 0;
    cli_only_with(&run.gives_features, !per_pixel, "to models of whole pictures");
    cli_only_with(&run.layer, !per_pixel, "to models of whole pictures");
    cli_only_with(&dense, !per_pixel, "to models of whole pictures");
    cli_only_with(&run.draws, per_pixel, "to a per-pixel model");
    cli_only_with(&run.scale, per_pixel || dense, "to a per-pixel model, or with --dense");
    run.gives_features |= run.layer != NULL;
    cli.format = output_format(cli.format, per_pixel);
    bool ranks = is_table_format(cli.format) && !run.gives_features;
    cli_only_with(&run.top, ranks, "to a table of classes");
    cli_only_with(&labels_path, ranks, "to a table of classes");
    if (labels_path)
        model_read_labels(model, labels_path);
    if (per_pixel && !cli_given(&run.top))
        run.top = model->label_count;

    run.model = model;
    run.files = picture_files_list(cli.operands, cli.operand_count, false);
    run.sink = cli_sink(&cli);
    if (cli.format == FORMAT_NPY && run.sink.out && run.sink.out->is_terminal)
        fail_usage("an array is not for a terminal; give -o FILE%s",
                   per_pixel ? ", or --draw" : "");
    (per_pixel ? classify_pixels : dense ? classify_windows : classify_pictures)(&run);
    sink_close(&run.sink);
    picture_files_finish(&run.files);
    model_free(model);
    return STATUS_DONE;
}
