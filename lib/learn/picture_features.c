#include "learn/picture_features.h"

#include "base/fail.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/threads.h"
#include "feature/net_descriptor.h"
#include "feature/sift_descriptor.h"
#include "learn/cell_map.h"
#include "learn/linear.h"
#include "learn/word_bag.h"
#include "net/picture.h"

#include <math.h>

enum { GRAY_BINS = 32, COLOR_STEPS = 6, USUAL_WORDS = 400, MOST_WORDS = 4096 };
enum { LARGEST_SIDE = 4096, LONGEST = 1 << 20 };

static const char *const kind_names[] = { "pixels", "histogram", "hog", "sift", "network", NULL };
static const int usual_sides[FEATURE_KINDS] = { 32, 48, 64, BAG_SIDE, 0 };

/* Each level is shared between its two nearest steps, so that a small change is a small change. */
static void split_level(float level, int steps, int *step, float *upper)
{
    float place = CLAMP(level, 0.0F, 1.0F) * (float)(steps - 1);
    *step = MIN((int)place, steps - 2);
    *upper = place - (float)*step;
}

static int histogram_length(int channels)
{
    return channels == 3 ? COLOR_STEPS * COLOR_STEPS * COLOR_STEPS : GRAY_BINS * channels;
}

static void histogram(float *out, const struct image *picture, struct input_shape shape)
{
    size_t samples = shape_samples(shape), length = histogram_length(shape.channels);
    float *levels = buffer_alloc(samples * sizeof *levels), upper[3];
    picture_levels(levels, picture, shape);
    memset(out, 0, length * sizeof *out);
    int step[3];
    for (size_t i = 0; i < samples && shape.channels == 3; i += 3) {
        for (int c = 0; c < 3; c++)
            split_level(levels[i + c], COLOR_STEPS, &step[c], &upper[c]);
        UNROLLED_FOR (int corner = 0; corner < 8; corner++) {
            int bin = 0;
            float share = 1;
            UNROLLED_FOR (int c = 0; c < 3; c++) {
                bin = bin * COLOR_STEPS + step[c] + (corner >> c & 1);
                share *= corner >> c & 1 ? upper[c] : 1 - upper[c];
            }
            out[bin] += share;
        }
    }
    for (size_t c = 0; c < (size_t)shape.channels && shape.channels != 3; c++)
        for (size_t i = c; i < samples; i += shape.channels) {
            split_level(levels[i], GRAY_BINS, step, upper);
            out[c * GRAY_BINS + *step] += 1 - *upper;
            out[c * GRAY_BINS + *step + 1] += *upper;
        }
    for (size_t i = 0; i < length; i++)
        out[i] = sqrtf(out[i] / (float)(shape.width * shape.height));
    buffer_free(levels);
}

static struct sample_grid hog_cells(struct input_shape shape)
{
    double cell = CLAMP(sqrt((double)shape.width * shape.height) / 8, 4, 8);
    return (struct sample_grid){ .width = (int)fmax(round(shape.width / cell), 1),
                                 .height = (int)fmax(round(shape.height / cell), 1) };
}

static void hog(float *out, const struct image *picture, struct input_shape shape)
{
    struct cell_map map = cell_map_new(hog_cells(shape), GRADIENT_CHANNELS);
    struct sample_grid pixels = { .width = map.grid.width * GRADIENT_CELL,
                                  .height = map.grid.height * GRADIENT_CELL };
    pixels.step_x = (float)picture->info.width / (float)pixels.width;
    pixels.step_y = (float)picture->info.height / (float)pixels.height;
    struct frame_memory outer = frame_hand_over();
    struct octaves octaves =
        octaves_of(source_of_image(picture), MIN(pixels.step_x, pixels.step_y));
    frame_free();
    frame_take_over(outer);
    ISA_PICK(cell_kernels)->gradients(&map, &octaves, &pixels);
    size_t row = (size_t)map.grid.width * GRADIENT_CHANNELS;
    for (int y = 0; y < map.grid.height; y++)
        memcpy(out + y * row, map_cell(&map, 0, y), row * sizeof *out);
    octaves_free(&octaves);
    buffer_free(map.values);
}

void network_input(float *out, const struct net *net, const struct image *picture,
                   bool standardizes)
{
    const struct net_layer *size = &net->layers[0];
    struct frame_memory outer = frame_hand_over();
    net_fit_picture(net, source_of_image(picture), out);
    frame_free();
    frame_take_over(outer);
    if (standardizes)
        standardize_patch(out, (size_t)size->width * size->height * size->channels);
}

/* A layer's map is averaged over a grid that keeps its vector short. */
static int pooled_side(const struct net *net)
{
    const struct net_layer *last = &net->layers[net->layer_count - 1];
    return MIN(MAX((int)sqrt(4096.0 / last->channels), 1), MIN(last->width, last->height));
}

static void network(float *out, int length, const struct picture_features *features,
                    const struct image *picture)
{
    const struct net_layer *size = &features->net->layers[0];
    struct tensor input = tensor_alloc(1, size->height, size->width, size->channels);
    network_input(input.values, features->net, picture, features->standardizes);
    struct tensor map = net_run(features->runner, &input);
    int side = pooled_side(features->net);
    memset(out, 0, length * sizeof *out);
    const float *cell = map.values;
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++, cell += map.channels) {
            size_t bin = y * side / map.height * side + x * side / map.width;
            for (int c = 0; c < map.channels; c++)
                out[bin * map.channels + c] += cell[c];
        }
    double square = 1e-30;
    for (int i = 0; i < length; i++)
        square += (double)out[i] * out[i];
    for (int i = 0; i < length; i++)
        out[i] /= (float)sqrt(square);
    tensor_free(&map);
    tensor_free(&input);
}

struct extraction {
    float *rows;
    const struct picture_features *features;
    const struct image *pictures;
};

static void scale_row(float *row, const struct picture_features *features)
{
    for (int kind = 0; kind < FEATURE_KINDS; kind++) {
        float gain = features->gains[kind];
        for (int i = features->starts[kind], end = features->starts[kind + 1]; gain != 1 && i < end;
             i++)
            row[i] *= gain;
    }
}

static void extract(void *context, size_t begin, size_t end)
{
    const struct extraction *job = context;
    const struct picture_features *features = job->features;
    const struct input_shape *shapes = features->shapes;
    const int *starts = features->starts;
    for (size_t i = begin; i < end; i++) {
        const struct image *picture = &job->pictures[i];
        float *row = job->rows + i * features_length(features);
        if (features->has[FEATURE_PIXELS])
            picture_levels(row, picture, shapes[FEATURE_PIXELS]);
        if (features->has[FEATURE_HISTOGRAM])
            histogram(row + starts[FEATURE_HISTOGRAM], picture, shapes[FEATURE_HISTOGRAM]);
        if (features->has[FEATURE_HOG])
            hog(row + starts[FEATURE_HOG], picture, shapes[FEATURE_HOG]);
        if (features->has[FEATURE_SIFT])
            word_bag(row + starts[FEATURE_SIFT], picture, shapes[FEATURE_SIFT],
                     &features->vocabulary);
        if (features->has[FEATURE_NETWORK])
            network(row + starts[FEATURE_NETWORK], starts[FEATURE_KINDS] - starts[FEATURE_NETWORK],
                    features, picture);
        scale_row(row, features);
    }
}

void features_compute(float *rows, const struct picture_features *features,
                      const struct image *pictures, int count)
{
    struct extraction job = { rows, features, pictures };
    if (count == 1) /* so that a network has all the threads */
        extract(&job, 0, 1);
    else
        parallel_ranges(count, features->net ? 1 : 8, extract, &job);
}

static int64_t kind_length(const struct picture_features *features, enum feature_kind kind)
{
    struct input_shape shape = features->shapes[kind];
    const struct net *net = features->net;
    switch (kind) {
    case FEATURE_PIXELS:
        return (int64_t)shape_samples(shape);
    case FEATURE_HISTOGRAM:
        return histogram_length(shape.channels);
    case FEATURE_HOG:
        return (int64_t)hog_cells(shape).width * hog_cells(shape).height * GRADIENT_CHANNELS;
    case FEATURE_SIFT:
        return BAG_REGIONS * (int64_t)features->vocabulary.count;
    default:
        return (int64_t)pooled_side(net) * pooled_side(net) *
               net->layers[net->layer_count - 1].channels;
    }
}

static void lay_out(struct picture_features *features)
{
    for (int kind = 0; kind < FEATURE_KINDS; kind++) {
        int64_t end =
            features->starts[kind] + (features->has[kind] ? kind_length(features, kind) : 0);
        if (end > LONGEST)
            fail("a picture would have more than 2^20 features; train with a smaller --size");
        features->starts[kind + 1] = (int)end;
    }
    if (features->net)
        features->runner = net_runner_new(features->net, (struct net_run_options){ 0 });
}

struct net *open_backbone(const struct learn_options *options, struct model **model)
{
    struct net *net = net_from_model(*model = model_open(options->network_path));
    const char *layer = options->layer ? options->layer : model_text(*model, "layer");
    net_truncate(net, layer ? net_find_layer(net, layer) : net_feature_layer(net));
    if (net->layer_count < 2)
        fail_usage("the input of %s gives no features; name a later --layer", net->name);
    return net;
}

struct picture_features features_choose(const struct learn_options *options)
{
    struct picture_features features = { 0 };
    const char *list = options->features       ? options->features
                       : options->network_path ? "network"
                                               : "hog,histogram";
    for (size_t length = 0; list; list = list[length] ? list + length + 1 : NULL) {
        list = skip_blanks(list);
        char *name = xstrndup(list, length = strcspn(list, ","));
        int kind = name_index(kind_names, name);
        if (kind < 0)
            fail_usage("--features takes pixels, histogram, hog, sift or network, not '%s'%s", name,
                       suggest_name(kind_names, name));
        features.has[kind] = true;
        free(name);
    }
    if (features.has[FEATURE_NETWORK] != (options->network_path != NULL))
        fail_usage("--features network and --network MODEL go together");
    if (options->width && !features_side(&features))
        fail_usage("--size does not apply to a network's features");
    if (options->network_path) {
        features.net = open_backbone(options, &features.backbone);
        features.standardizes = strcmp(features.backbone->kind, "surrogate") == 0;
    }
    return features;
}

int features_side(const struct picture_features *features)
{
    int side = features->net ? MAX(features->net->layers->width, features->net->layers->height) : 0;
    for (int kind = 0; kind < FEATURE_KINDS; kind++) {
        struct input_shape shape = features->shapes[kind];
        if (features->has[kind])
            side = MAX(MAX(side, usual_sides[kind]), MIN(shape.width, shape.height));
    }
    return side;
}

/* A histogram says least, and counts for least. */
static void balance_kinds(struct picture_features *features, float *rows, int count)
{
    enum { MOST_MEASURED = 1000 };
    size_t length = features_length(features);
    int measured = MIN(count, MOST_MEASURED), kinds = 0;
    const float *starts[MOST_MEASURED];
    float *mean = buffer_alloc(length * sizeof *mean);
    for (int kind = 0; kind < FEATURE_KINDS; kind++)
        kinds += features->has[kind];
    for (int kind = 0; kind < FEATURE_KINDS && kinds > 1; kind++) {
        int first = features->starts[kind], size = features->starts[kind + 1] - first;
        for (size_t i = 0; i < (size_t)measured; i++)
            starts[i] = rows + i * count / measured * length + first;
        double spread = feature_spread(mean, (struct feature_rows){ starts, measured, size }, NULL);
        if (spread > 1e-9)
            features->gains[kind] = (float)sqrt((kind == FEATURE_HISTOGRAM ? 0.25 : 1) / spread);
    }
    for (int i = 0; i < count && kinds > 1; i++)
        scale_row(rows + i * length, features);
    buffer_free(mean);
}

float *features_learn(struct picture_features *features, const struct examples *examples,
                      const struct learn_options *options)
{
    for (int kind = 0; kind < FEATURE_KINDS; kind++) {
        features->gains[kind] = 1;
        if (features->has[kind] && kind != FEATURE_NETWORK)
            features->shapes[kind] = examples_shape(examples, options, usual_sides[kind]);
    }
    if (features->has[FEATURE_SIFT]) {
        int count = options->words ? options->words : USUAL_WORDS;
        features->words = words_learn(examples->pictures, examples->count,
                                      features->shapes[FEATURE_SIFT], count, options->seed);
        features->vocabulary = pack_bytes(features->words, count, SIFT_LENGTH);
    }
    lay_out(features);
    size_t length = features_length(features);
    if ((int64_t)length * examples->count > MAX_HELD_SAMPLES)
        fail("%d pictures of %zu features are more than 2^31 values; give a smaller --size",
             examples->count, length);
    float *rows = buffer_alloc(length * examples->count * sizeof *rows);
    int step = thread_count() * (features->net ? 16 : 1024);
    for (int first = 0; first < examples->count; first += step) {
        progress_report((double)first / examples->count);
        features_compute(rows + first * length, features, examples->pictures + first,
                         MIN(step, examples->count - first));
    }
    balance_kinds(features, rows, examples->count);
    return rows;
}

enum { KEY_BYTES = 32 };

static const char *kind_key(char key[KEY_BYTES], int kind, const char *part)
{
    snprintf(key, KEY_BYTES, "%s.%s", kind_names[kind], part);
    return key;
}

void features_to_model(const struct picture_features *features, struct model *model)
{
    char key[KEY_BYTES];
    for (int kind = 0; kind < FEATURE_KINDS; kind++) {
        if (features->has[kind])
            model_put_floats(model, kind_key(key, kind, "gain"), SHAPE(1), &features->gains[kind]);
        if (!features->has[kind] || kind == FEATURE_NETWORK)
            continue;
        model_put_number(model, kind_key(key, kind, "width"), features->shapes[kind].width);
        model_put_number(model, kind_key(key, kind, "height"), features->shapes[kind].height);
        model_put_number(model, kind_key(key, kind, "channels"), features->shapes[kind].channels);
    }
    if (features->words)
        model_put_bytes(model, "sift.words",
                        SHAPE((int64_t)features->vocabulary.count, SIFT_LENGTH), features->words);
    if (features->net) {
        model_put_number(model, "network.standardize", features->standardizes);
        net_to_model(features->net, model);
    }
}

struct picture_features features_from_model(const struct model *model)
{
    struct picture_features features = { 0 };
    char key[KEY_BYTES];
    for (int kind = 0; kind < FEATURE_KINDS; kind++) {
        if ((features.has[kind] = model_has_tensor(model, kind_key(key, kind, "gain"))))
            features.gains[kind] = *model_floats(model, key, SHAPE(1));
        if (!features.has[kind] || kind == FEATURE_NETWORK)
            continue;
        struct input_shape *shape = &features.shapes[kind];
        shape->width = model_integer(model, kind_key(key, kind, "width"), 1, LARGEST_SIDE);
        shape->height = model_integer(model, kind_key(key, kind, "height"), 1, LARGEST_SIDE);
        shape->channels = model_integer(model, kind_key(key, kind, "channels"), 1, MAX_CHANNELS);
    }
    if (features.has[FEATURE_SIFT]) {
        int64_t count = model_shape(model, "sift.words", 2).sides[0];
        count = CLAMP(count, 2, MOST_WORDS);
        features.vocabulary = pack_bytes(
            model_bytes(model, "sift.words", SHAPE(count, SIFT_LENGTH)), count, SIFT_LENGTH);
    }
    if (features.has[FEATURE_NETWORK]) {
        features.standardizes = model_integer(model, "network.standardize", 0, 1);
        features.net = net_from_model(model);
    }
    lay_out(&features);
    if (!features_length(&features))
        fail_at(model->name, 0, "the model names no features");
    return features;
}

void features_free(struct picture_features *features)
{
    free(features->words);
    packed_descriptors_free(&features->vocabulary);
    net_runner_free(features->runner);
    if (features->net)
        net_free(features->net);
    model_free(features->backbone);
}
