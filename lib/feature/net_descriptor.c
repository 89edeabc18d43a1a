#include "feature/net_descriptor.h"

#include "base/fail.h"
#include "base/progress.h"
#include "base/threads.h"
#include "feature/descriptors.h"
#include "net/forward.h"

#include <math.h>

/* A map is pooled to a few cells, which forgives small shifts and keeps the descriptor short. */
enum { MOST_CELLS = 4, LONGEST_POOLED = 1024, SMALL_SIDE = 32, DESCRIPTOR_NORM = 1000 };

struct net_descriptor {
    struct model *model;
    struct net *net;
    struct net_runner *runner;
    int width, height;          /* of a patch */
    int across, down, channels; /* of the pooled map */
};

static int default_layer(const struct model *model, const struct net *net)
{
    if (model_text(model, "layer"))
        return net_find_layer(net, model_text(model, "layer"));
    /* A ResNet's later stages tell kinds of object apart, not places. */
    for (int i = 1; i < net->layer_count; i++)
        if (strcmp(net->layers[i].name, "layer2.0.conv1") == 0)
            return net_find_layer(net, "layer2");
    return net_feature_layer(net);
}

/* A network for whole photos takes small patches, unless it needs its full size for this layer. */
static bool takes_small_patches(const struct net_descriptor *descriptor, int layer)
{
    const struct net_layer *layers = descriptor->net->layers;
    for (int i = 1; i <= layer; i++)
        if (layers[i].type == NET_LOCAL)
            return false;
    return MIN(layers->width, layers->height) > MAX_PATCH_SIDE &&
           net_map_of(descriptor->runner, 0, SMALL_SIDE, SMALL_SIDE).width;
}

struct net_descriptor *net_descriptor_open(const struct net_descriptor_settings *settings)
{
    struct net_descriptor *descriptor = xcalloc(1, sizeof *descriptor);
    descriptor->model = model_open(settings->model_path);
    const struct net *net = descriptor->net = net_from_model(descriptor->model);
    int layer = settings->layer ? net_find_layer(net, settings->layer)
                                : default_layer(descriptor->model, net);
    descriptor->runner = net_runner_new(net, (struct net_run_options){ .layer = layer });
    int side =
        settings->side ? settings->side : takes_small_patches(descriptor, layer) * SMALL_SIDE;
    descriptor->width = side ? side : net->layers[0].width;
    descriptor->height = side ? side : net->layers[0].height;
    struct net_map map = net_map_of(descriptor->runner, 0, descriptor->height, descriptor->width);
    if (!map.width)
        fail_usage(
            "a patch of %d pixels is too small for the layer '%s' of a network made for %dx%d",
            side, net->layers[layer].name, net->layers[0].width, net->layers[0].height);
    int cells = MOST_CELLS;
    while (cells > 1 &&
           MIN(cells, map.width) * MIN(cells, map.height) * map.channels > LONGEST_POOLED)
        cells /= 2;
    descriptor->across = MIN(cells, map.width);
    descriptor->down = MIN(cells, map.height);
    descriptor->channels = map.channels;
    return descriptor;
}

void net_descriptor_free(struct net_descriptor *descriptor)
{
    if (!descriptor)
        return;
    net_runner_free(descriptor->runner);
    net_free(descriptor->net);
    model_free(descriptor->model);
    free(descriptor);
}

int net_descriptor_length(const struct net_descriptor *descriptor)
{
    return descriptor->across * descriptor->down * descriptor->channels;
}

void standardize_patch(float *levels, size_t count)
{
    enum { WAYS = 8 };
    double sums[WAYS] = { 0 }, squares[WAYS] = { 0 }, sum = 0, square = 0, first = levels[0];
    for (size_t i = 0; i < count; i += WAYS)
        for (size_t k = 0; k < MIN(WAYS, count - i); k++) {
            sums[k] += levels[i + k] - first;
            squares[k] += (levels[i + k] - first) * (levels[i + k] - first);
        }
    for (int k = 0; k < WAYS; k++) {
        sum += sums[k] / (double)count;
        square += squares[k] / (double)count;
    }
    float mean = (float)(first + sum), gain = (float)(1 / sqrt(square - sum * sum + 1e-4));
    for (size_t i = 0; i < count; i++)
        levels[i] = (levels[i] - mean) * gain;
}

/* A large patch is cut in pieces, each about a point of its own. */
static void cut_levels(float *levels, int width, int height, const struct plane_pyramid *pyramid,
                       const struct feature *point)
{
    int side = MIN(MAX(width, height), MAX_PATCH_SIDE);
    struct patch_layout layout = { side, 2 * PATCH_REACH / (float)MAX(width, height), 0.6F };
    float radians = point->angle * (float)(M_PI / 180), step = layout.step * point->scale;
    float cosine = step * cosf(radians), sine = step * sinf(radians);
    struct patch patch;
    for (int top = 0; top < height; top += side)
        for (int left = 0; left < width; left += side) {
            float right = (float)left + 0.5F * (float)(side - width);
            float down = (float)top + 0.5F * (float)(side - height);
            struct feature middle = *point;
            middle.x += right * cosine + down * sine;
            middle.y += down * cosine - right * sine;
            ISA_PICK(cut_patch)(&patch, pyramid, &middle, (struct stretch){ 1, 0 }, layout);
            for (int y = 0; y < MIN(side, height - top); y++)
                memcpy(levels + (size_t)(top + y) * width + left, patch.rows[y],
                       (size_t)MIN(side, width - left) * sizeof(float));
        }
}

static void cut_input(const struct tensor *input, const struct plane_pyramid *pyramid,
                      const struct feature *point)
{
    size_t pixels = (size_t)input->width * input->height;
    cut_levels(input->values, input->width, input->height, pyramid, point);
    standardize_patch(input->values, pixels);
    for (size_t i = pixels; input->channels > 1 && i-- > 0;)
        for (int c = input->channels - 1; c >= 0; c--)
            input->values[i * input->channels + c] = input->values[i];
}

static void pool_map(float *out, const struct tensor *map, const struct net_descriptor *descriptor)
{
    int length = net_descriptor_length(descriptor), channels = map->channels;
    int across = descriptor->across, down = descriptor->down;
    memset(out, 0, (size_t)length * sizeof(float));
    for (int cell = 0; cell < across * down; cell++) {
        /* Cells share the pixels that they split, so that all are of one size or nearly. */
        int left = cell % across * map->width / across, top = cell / across * map->height / down;
        int right = divide_up((cell % across + 1) * map->width, across);
        int bottom = divide_up((cell / across + 1) * map->height, down);
        float share = 1 / (float)((right - left) * (bottom - top));
        for (int y = top; y < bottom; y++)
            for (int x = left; x < right; x++)
                for (int c = 0; c < channels; c++)
                    out[cell * channels + c] +=
                        share * map->values[((size_t)y * map->width + x) * channels + c];
    }
    double square = 0;
    for (int i = 0; i < length; i++)
        square += (double)out[i] * out[i];
    double gain = square > 0 ? DESCRIPTOR_NORM / sqrt(square) : 0;
    for (int i = 0; i < length; i++)
        out[i] = (float)(int)(out[i] * gain + copysign(0.5, out[i]));
}

struct description {
    const struct feature_set *set;
    const struct plane_pyramid *pyramid;
    const struct net_descriptor *descriptor;
    atomic_size_t done;
};

static void describe_range(void *context, size_t begin, size_t end)
{
    struct description *job = context;
    const struct net_descriptor *descriptor = job->descriptor;
    struct tensor input = tensor_alloc((int)(end - begin), descriptor->height, descriptor->width,
                                       descriptor->net->layers[0].channels);
    for (int i = 0; i < input.count; i++) {
        struct tensor one = tensor_slice(&input, i, 1);
        cut_input(&one, job->pyramid, &job->set->points[begin + i]);
    }
    struct tensor output = net_run(descriptor->runner, &input);
    for (int i = 0; i < input.count; i++) {
        struct tensor map = tensor_slice(&output, i, 1);
        pool_map(feature_descriptor(job->set, begin + i), &map, descriptor);
    }
    tensor_free(&input);
    tensor_free(&output);
    progress_report((double)atomic_fetch_add(&job->done, end - begin) / (double)job->set->count);
}

void describe_by_net(struct feature_set *set, const struct plane_pyramid *pyramid,
                     const struct net_descriptor *descriptor)
{
    describe_features(set, pyramid, NULL, &(struct descriptor_settings){ .kind = DESCRIPTOR_NONE });
    feature_set_resize(set, net_descriptor_length(descriptor));
    size_t together = 1 + 49152 / ((size_t)descriptor->width * descriptor->height + 1);
    parallel_ranges(set->count, MIN(together, 48), describe_range,
                    &(struct description){ set, pyramid, descriptor, 0 });
}
