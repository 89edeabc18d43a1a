/* Models of each kind: loaded, and run if they are small. The first byte says what follows: A, the
 * text of an architecture; H, a safetensors header that is still to get its length, and then in a
 * second part the tensors; anything else, a whole file. */
#include "harness.h"

#include "learn/classifier.h"
#include "learn/detector.h"
#include "learn/pixel_classifier.h"

enum { MOST_WORK = 20000, MOST_PADDING = 100000 };

static bool is_small(const struct net *net)
{
    double work = 0;
    for (int i = 1; i < net->layer_count; i++) {
        const struct net_layer *layer = &net->layers[i], *in = &net->layers[layer->input];
        const struct window *window = &layer->window;
        work += (double)layer->height * layer->width * layer->channels * in->channels *
                    window->height * window->width +
                (in->height + 2.0 * window->pad) * (in->width + 2.0 * window->pad) * in->channels;
    }
    return work < MOST_WORK;
}

static void run(const struct net *net)
{
    const struct net_layer *first = net->layers, *last = &net->layers[net->layer_count - 1];
    struct net_runner *runner = net_runner_new(net, (struct net_run_options){ 0 });
    struct tensor in = tensor_alloc(1, first->height, first->width, first->channels);
    memset(in.values, 0, tensor_picture_size(&in) * sizeof(float));
    struct tensor out = net_run(runner, &in);
    REQUIRE(out.height == last->height && out.width == last->width &&
            out.channels == last->channels);
    fuzz_touch(out.values, tensor_picture_size(&out) * sizeof(float));
    tensor_free(&in);
    tensor_free(&out);
    net_runner_free(runner);
}

/* A model stores the text that net_architecture gives, so that must read back. */
static void read_architecture(const char *given)
{
    struct net *net = net_parse(given, "given", (struct net_defaults){ 6, 7, 1, 3 });
    char *text = net_architecture(net);
    fuzz_forbid_refusal(true);
    struct net *again = net_parse(text, "stored", (struct net_defaults){ 0 });
    fuzz_forbid_refusal(false);
    char *text_again = net_architecture(again);
    REQUIRE(strcmp(text, text_again) == 0);
    free(text);
    free(text_again);
    net_free(again);
    if (is_small(net)) {
        net_own_parameters(net);
        run(net);
    }
    net_free(net);
}

static void read_classifier(const struct model *model)
{
    struct classifier classifier = classifier_open(model, false, NULL);
    if (classifier.side <= 64 && (!classifier.features.net || is_small(classifier.features.net))) {
        struct image_info info = picture_info(8, 6, 3, UINT8_MAX);
        struct image picture = image_alloc(&info);
        memset(picture.pixels, 'x', row_bytes(&info) * info.height);
        struct tensor scores = classifier_run(&classifier, &picture, 1);
        fuzz_touch(scores.values, classifier.outputs * sizeof(float));
        tensor_free(&scores);
        image_free(&picture);
        frame_end();
    }
    classifier_free(&classifier);
}

static void read_model(const char *path)
{
    struct model *model = model_open(path);
    for (size_t i = 0; i < model->file.tensors.count; i++) {
        struct stored_tensor *tensor = &model->file.tensors.items[i];
        fuzz_touch(safetensors_floats(&model->file, tensor),
                   shape_count(&tensor->shape) * sizeof(float));
    }
    if (strcmp(model->kind, PIXELS_KIND) == 0) {
        struct pixel_classifier classifier = pixel_classifier_from_model(model);
        pixel_classifier_free(&classifier);
    } else {
        read_classifier(model);
    }
    model_free(model);
}

/* Tensors that the input does not reach are zeros, so that it may be short. */
static size_t promised_bytes(const char *header)
{
    size_t most = 0;
    for (const char *at = header; (at = strstr(at, "offsets\":[")) && (at = strchr(at, ','));)
        most = MAX(most, strtoul(at + 1, NULL, 10));
    return most < MOST_PADDING ? most : 0;
}

static void read_header(const char *bytes, size_t size)
{
    const char *header = bytes;
    uint64_t length = fuzz_next_part(&bytes, &size);
    size_t promised = promised_bytes(header);
    size_t total = sizeof length + length + (promised ? promised : size);
    char *file = xcalloc(total + size, 1);
    memcpy(mempcpy(mempcpy(file, &length, sizeof length), header, length), bytes, size);
    const char *path = fuzz_file_or_pipe("input", file, total);
    free(file);
    if (strstr(header, "window_cells"))
        detector_free(detector_open(path));
    else
        read_model(path);
}

void fuzz_target(const char *bytes, size_t size)
{
    if (*bytes == 'A')
        read_architecture(bytes + 1);
    else if (*bytes == 'H')
        read_header(bytes + 1, size - 1);
    else
        read_model(fuzz_file_or_pipe("input", bytes, size));
}
