#include "learn/classifier.h"

#include "base/fail.h"
#include "base/text.h"
#include "base/threads.h"
#include "learn/linear_file.h"

static bool is_kind(const struct model *model, const char *kind)
{
    return strcmp(model->kind, kind) == 0;
}

static void open_network(struct classifier *classifier, const char *name)
{
    const struct model *model = classifier->model;
    struct picture_features *features = &classifier->features;
    struct net *net = features->net = net_from_model(model);
    int last = net->layer_count - 1;
    if (classifier->gives_features) {
        name = name ? name : model_text(model, "layer");
        last = name ? net_find_layer(net, name) : net_feature_layer(net);
    }
    if (!last)
        fail_usage("the input of %s gives no features; name a later --layer", model->name);
    const struct net_layer *input = net->layers, *output = &net->layers[last];
    int64_t outputs = (int64_t)output->height * output->width * output->channels;
    if (!classifier->gives_features && outputs != model->label_count)
        fail_at(model->name, 0, "the network has %lld outputs for %d classes", (long long)outputs,
                model->label_count);
    features->runner = net_runner_new(net, (struct net_run_options){ .layer = last });
    classifier->layer = last;
    features->standardizes = is_kind(model, "surrogate");
    classifier->outputs = (int)MIN(outputs, INT32_MAX);
    classifier->needs_softmax = !classifier->gives_features && output->type != NET_SOFTMAX;
    classifier->side = net->crop != 0 ? 0 : MAX(input->width, input->height);
    double floats = MAX((double)input->width * input->height * input->channels, (double)outputs);
    classifier->batch = MAX((int)MIN((2 << 20) / floats / thread_count(), 256), 1) * thread_count();
}

static void open_feature_classifier(struct classifier *classifier)
{
    const struct model *model = classifier->model;
    classifier->features = features_from_model(model);
    int length = features_length(&classifier->features);
    classifier->outputs = classifier->gives_features ? length : model->label_count;
    classifier->side = features_side(&classifier->features);
    classifier->batch = CLAMP((1 << 19) / length, 4, 256) * thread_count();
    classifier->needs_softmax = is_kind(model, "logistic") && !classifier->gives_features;
    if (is_kind(model, "knn"))
        classifier->neighbors = neighbors_from_model(model, length);
    else
        classifier->linear = linear_from_model(model, "head", model->label_count, length);
}

struct classifier classifier_open(const struct model *model, bool gives_features, const char *layer)
{
    static const char *const networks[] = { "resnet", "cnn", "surrogate", NULL };
    static const char *const others[] = { "svm", "logistic", "knn", NULL };
    struct classifier classifier = { .model = model, .gives_features = gives_features };
    bool is_network = name_index(networks, model->kind) >= 0;
    if (is_kind(model, "detector") || is_kind(model, "rcnn"))
        fail_at(model->name, 0, "this model finds objects (--method %s); run it with imgdetect",
                model->kind);
    if (is_kind(model, "checkpoint"))
        fail_at(model->name, 0,
                "this is unfinished training; repeat the imglearn command to finish it");
    if (!is_network && name_index(others, model->kind) < 0)
        fail_at(model->name, 0, "this release knows no model of kind '%.*s'",
                quotable_length(model->kind), model->kind);
    if (!gives_features && is_kind(model, "surrogate"))
        fail_at(model->name, 0,
                "this model describes patches and has no classes; give it to imgdescribe or "
                "imgmatch, or add --features");
    if (!gives_features && !model->label_count)
        fail_at(model->name, 0, "this model has no classes; add --features");
    if (layer && !is_network)
        fail_usage("--layer applies only to networks, and %s is of kind %s", model->name,
                   model->kind);
    if (is_network)
        open_network(&classifier, layer);
    else
        open_feature_classifier(&classifier);
    return classifier;
}

void classifier_free(struct classifier *classifier)
{
    features_free(&classifier->features);
    linear_free(&classifier->linear);
}

struct batch {
    const struct classifier *classifier;
    const struct image *pictures;
    struct tensor input, output;
};

static void fit_pictures(void *context, size_t begin, size_t end)
{
    const struct batch *batch = context;
    const struct picture_features *features = &batch->classifier->features;
    for (int i = (int)begin; i < (int)end; i++)
        network_input(tensor_slice(&batch->input, i, 1).values, features->net, &batch->pictures[i],
                      features->standardizes);
}

static void score_rows(void *context, size_t begin, size_t end)
{
    const struct batch *batch = context;
    for (int i = (int)begin; i < (int)end; i++)
        linear_scores(tensor_slice(&batch->output, i, 1).values, &batch->classifier->linear,
                      tensor_slice(&batch->input, i, 1).values);
}

static void run_network(struct batch *batch, int count)
{
    const struct picture_features *features = &batch->classifier->features;
    const struct net_layer *size = features->net->layers;
    batch->input = tensor_alloc(count, size->height, size->width, size->channels);
    if (count == 1)
        fit_pictures(batch, 0, 1);
    else
        parallel_ranges(count, 1 + 32768 / tensor_picture_size(&batch->input), fit_pictures, batch);
    batch->output = net_run(features->runner, &batch->input);
}

static void run_on_features(struct batch *batch, int count)
{
    const struct classifier *classifier = batch->classifier;
    int length = features_length(&classifier->features);
    batch->input = tensor_alloc(count, 1, 1, length);
    features_compute(batch->input.values, &classifier->features, batch->pictures, count);
    if (classifier->gives_features) {
        batch->output = batch->input;
        batch->input.values = NULL;
        return;
    }
    batch->output = tensor_alloc(count, 1, 1, classifier->outputs);
    if (!classifier->neighbors.count) {
        parallel_ranges(count, 32, score_rows, batch);
        return;
    }
    const float **rows = xcalloc(count, sizeof *rows);
    for (int i = 0; i < count; i++)
        rows[i] = tensor_slice(&batch->input, i, 1).values;
    neighbors_vote(batch->output.values, &classifier->neighbors,
                   (struct feature_rows){ rows, count, length });
    free(rows);
}

struct tensor classifier_run(const struct classifier *classifier, const struct image *pictures,
                             int count)
{
    struct batch batch = { .classifier = classifier, .pictures = pictures };
    (features_length(&classifier->features) ? run_on_features : run_network)(&batch, count);
    if (classifier->needs_softmax)
        softmax_rows(batch.output.values, batch.output.values, count, classifier->outputs);
    tensor_free(&batch.input);
    return batch.output;
}
