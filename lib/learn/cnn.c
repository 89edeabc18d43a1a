/* A convolutional classifier of whole pictures, new or tuned from a trained one. */
#include "base/fail.h"
#include "base/threads.h"
#include "image/samples.h"
#include "learn/architectures.h"
#include "learn/augment.h"
#include "learn/examples.h"
#include "learn/picture_features.h"
#include "learn/picture_input.h"
#include "learn/trainer.h"
#include "net/picture.h"

#include <math.h>

enum { DEFAULT_SIDE = 64 };

static const struct augmentation amounts = { .shift = 0.08F,
                                             .scale = 0.25F,
                                             .stretch = 0.1F,
                                             .rotation = 15,
                                             .color = 0.2F,
                                             .contrast = 0.4F,
                                             .blur = 1.2F };

struct classroom {
    const struct net *net;
    struct input_shape shape;
    struct examples examples;
    int *order;
    struct augmentation augmentation;
    bool varies;
};

static void fill(const void *context, int example, uint64_t key, float *input, int *classes)
{
    const struct classroom *room = context;
    const struct image *picture = &room->examples.pictures[room->order[example]];
    size_t count = shape_samples(room->shape);
    float *levels = key && room->varies ? buffer_alloc(count * sizeof(float)) : input;
    load_levels(levels, picture->pixels, count, &picture->info);
    if (levels != input) {
        augment_levels(input, room->shape, levels, room->shape, &room->augmentation, key);
        buffer_free(levels);
    }
    net_normalize(room->net, input, count / room->shape.channels);
    *classes = room->examples.classes[room->order[example]];
}

/* From some of the examples, unless the architecture has stated them. */
static void choose_mean_and_std(struct net *net, const struct classroom *room, int count,
                                float *input)
{
    enum { ENOUGH = 256 };
    int channels = room->shape.channels;
    if (states_mean_or_std(net))
        return;
    double sums[NET_MAX_COLORS] = { 0 }, squares[NET_MAX_COLORS] = { 0 }, pixels = 0;
    for (int i = 0; i < MIN(count, ENOUGH); i++) {
        network_input(input, net, &room->examples.pictures[room->order[i]], false);
        for (size_t k = 0; k < shape_samples(room->shape); k += channels, pixels++)
            for (int c = 0; c < channels; c++) {
                sums[c] += input[k + c];
                squares[c] += (double)input[k + c] * input[k + c];
            }
    }
    for (int c = 0; c < channels; c++) {
        double mean = sums[c] / pixels, std = sqrt(fmax(squares[c] / pixels - mean * mean, 0));
        net->mean[c] = (float)mean;
        net->std[c] = std > 1e-6 * fabs(mean) + 1e-15 ? (float)std : 1;
    }
}

/* Each picture becomes the levels that imgclassify would give the network. */
static void fit_picture(const struct classroom *room, struct image *picture, float *input)
{
    const struct net *net = room->net;
    struct input_shape shape = room->shape;
    struct image_info info = picture->info;
    if (info.width == shape.width && info.height == shape.height && !net->crop && !info.alpha &&
        info.channels == shape.channels && info.type != SAMPLE_FLOAT)
        return;
    network_input(input, net, picture, false);
    for (size_t k = 0; k < shape_samples(shape); k += shape.channels)
        for (int c = 0; c < shape.channels; c++)
            input[k + c] = input[k + c] * net->std[c] + net->mean[c];
    image_free(picture);
    info = picture_info(shape.width, shape.height, shape.channels,
                        info.type == SAMPLE_U8 ? UINT8_MAX : DEPTH_FLOAT);
    *picture = image_alloc(&info);
    store_levels(picture->pixels, input, shape_samples(shape), &info);
}

static void fit_pictures(void *context, size_t begin, size_t end)
{
    const struct classroom *room = context;
    float *input = buffer_alloc(shape_samples(room->shape) * sizeof(float));
    for (size_t i = begin; i < end; i++)
        fit_picture(room, &room->examples.pictures[i], input);
    buffer_free(input);
}

static uint64_t fingerprint_of(const struct classroom *room)
{
    const struct examples *examples = &room->examples;
    const struct augmentation *varied = &room->augmentation;
    uint64_t print = fingerprint_add(0, varied, sizeof *varied);
    for (int i = 0; i < examples->count; i++) {
        const struct image *picture = &examples->pictures[room->order[i]];
        int facts[] = { picture->info.maxval, examples->classes[room->order[i]] };
        print = fingerprint_add(print, facts, sizeof facts);
        print = fingerprint_add(print, picture->pixels,
                                row_bytes(&picture->info) * picture->info.height);
    }
    return print;
}

/* The work grows as the square root of the examples. A large trained network needs little. */
static struct training_defaults defaults_for(const struct net *net, int examples, bool tunes)
{
    bool large = tunes && network_products(net) > LARGE_NETWORK;
    double epochs = (large ? 80 : tunes ? 500 : 730) / sqrt(examples);
    return (struct training_defaults){ (int)lround(CLAMP(epochs, 2, large ? 12 : 100)),
                                       large              ? 16
                                       : examples < 2000  ? 32
                                       : examples < 10000 ? 64
                                                          : 128 };
}

static struct net *read_examples_and_net(struct examples *examples, const struct model *start,
                                         const struct learn_options *options)
{
    if (start) {
        struct net *trial = with_new_head(start, options, 2);
        int side = MAX(trial->layers[0].width, trial->layers[0].height);
        net_free(trial);
        *examples = examples_read(options, side, true);
        return with_new_head(start, options, (int)examples->labels.names.count);
    }
    struct architecture architecture = architecture_read(options);
    *examples = examples_read(options, architecture.side ? architecture.side : DEFAULT_SIDE, true);
    struct input_shape shape = examples_shape(examples, options, DEFAULT_SIDE);
    int classes = (int)examples->labels.names.count;
    if (shape.channels > NET_MAX_COLORS)
        fail("the pictures have %d channels, and a network takes at most %d", shape.channels,
             NET_MAX_COLORS);
    if (!architecture.text)
        return default_classifier(shape, classes, examples->count);
    struct net *net = architecture_net(&architecture, options, shape, classes);
    const struct net_layer *last = &net->layers[net->layer_count - 1];
    if (last->height * last->width != 1 || last->channels != classes)
        fail_at(net->name, 0,
                "the last layer is %dx%d with %d channels, but there are %d classes; end with fc",
                last->width, last->height, last->channels, classes);
    if (last->type != NET_SOFTMAX) {
        char *body = net_architecture(net), *text = xprintf("%ssoftmax\n", body);
        net_free(net);
        net = net_parse(text, options->architecture_path, (struct net_defaults){ 0 });
        free(text);
        free(body);
    }
    free(architecture.text);
    return net;
}

void learn_cnn(const struct learn_options *options, struct output *out)
{
    struct classroom room = { .augmentation = augmentation_named(
                                  options->augment ? options->augment : "shift", amounts) };
    struct model *start = options->network_path ? model_open(options->network_path) : NULL;
    struct net *net = read_examples_and_net(&room.examples, start, options);
    int count = room.examples.count;
    double share = count < 100 ? 0 : fmin(0.1, 1000.0 / count);
    struct lesson lesson = { .fill = fill, .context = &room };
    room.order =
        examples_split(&room.examples, options->validation < 0 ? share : options->validation,
                       options->seed, &lesson.held_out);
    lesson.count = count - lesson.held_out;
    room.net = net;
    room.shape = (struct input_shape){ net->layers[0].width, net->layers[0].height,
                                       net->layers[0].channels };

    float *input = buffer_alloc(shape_samples(room.shape) * sizeof(float));
    if (!start)
        choose_mean_and_std(net, &room, lesson.count, input);
    buffer_free(input);
    parallel_ranges(count, 16, fit_pictures, &room);

    /* In a few epochs nothing is learned by heart, and variation only slows the learning. */
    struct training_defaults defaults = defaults_for(net, lesson.count, start);
    if (!options->augment && (options->epochs ? options->epochs : defaults.epochs) < 8)
        room.augmentation = (struct augmentation){ 0 };
    room.varies = augmentation_varies(&room.augmentation);
    lesson.fingerprint = fingerprint_of(&room);
    struct training_score score = train_network(net, &lesson, options, defaults);
    report_accuracy((int)score.right, (int)score.count);

    struct model *model = model_new("cnn");
    model_put_labels(model, (const char *const *)room.examples.labels.names.items,
                     (int)room.examples.labels.names.count);
    net_to_model(net, model);
    training_write(model, options, out);
    model_free(model);
    net_free(net);
    if (start)
        model_free(start);
    free(room.order);
    examples_free(&room.examples);
}
