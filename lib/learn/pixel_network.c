/* A new, fully convolutional network, trained on random windows of the pictures. */
#include "base/fail.h"
#include "base/random.h"
#include "image/samples.h"
#include "learn/architectures.h"
#include "learn/augment.h"
#include "learn/picture_input.h"
#include "learn/pixel_classifier.h"
#include "learn/trainer.h"
#include "net/picture.h"

#include <math.h>

enum { WINDOW = 96, LEAST_WINDOWS = 64 }; /* in an epoch */

static const struct augmentation amounts = { .shift = 0.08F,
                                             .scale = 0.3F,
                                             .stretch = 0.1F,
                                             .rotation = 15,
                                             .color = 0.2F,
                                             .contrast = 0.3F,
                                             .blur = 1 };

struct windows {
    const struct pixel_course *course;
    const struct net *net;
    struct input_shape shape;
    struct net_map output;
    struct augmentation changes;
    struct image *pictures; /* at their working size, in the course's order */
};

/* The window's levels, and in `places` where each of its pixels is. Edges are repeated. */
static void cut_window(float *levels, float *places, const struct image *picture,
                       struct input_shape shape, uint64_t key)
{
    const struct image_info *info = &picture->info;
    int corner[2];
    for (int i = 0; i < 2; i++) {
        int room = i ? info->height - shape.height : info->width - shape.width;
        int overhang = MAX(room, 0) / 4; /* or the borders would seldom be seen */
        int drawn = (int)(random_bits(key, i) % (abs(room) + 2 * overhang + 1)) - overhang;
        corner[i] = room < 0 ? -drawn : CLAMP(drawn, 0, room);
    }
    for (int y = corner[1]; y < corner[1] + shape.height; y++) {
        const void *row = image_row(picture, CLAMP(y, 0, info->height - 1));
        for (int x = corner[0]; x < corner[0] + shape.width; x++) {
            size_t at = (size_t)CLAMP(x, 0, info->width - 1) * shape.channels;
            for (int c = 0; c < shape.channels; c++)
                *levels++ = sample_at(row, at + c, info->type) / (float)info->maxval;
            *places++ = (float)x;
            *places++ = (float)y;
        }
    }
}

static void fill_window(const void *context, int example, uint64_t key, float *input, int *classes)
{
    const struct windows *job = context;
    struct input_shape shape = job->shape, pairs = { shape.width, shape.height, 2 };
    int index = example % job->course->count;
    const struct class_map *map = &job->course->all.maps[job->course->order[index]];
    float *levels =
        buffer_alloc((shape_samples(shape) + 2 * shape_samples(pairs)) * sizeof *levels);
    float *places = levels + shape_samples(shape), *moved = places + shape_samples(pairs);
    cut_window(levels, places, &job->pictures[index], shape, random_key(key, 1));
    struct augmentation moves = job->changes;
    moves.color = moves.contrast = moves.blur = 0;
    augment_levels(input, shape, levels, shape, &job->changes, key);
    augment_levels(moved, pairs, places, pairs, &moves, key);
    net_normalize(job->net, input, (size_t)shape.width * shape.height);
    const struct net_map *out = &job->output;
    for (int j = 0; j < out->height; j++)
        for (int i = 0; i < out->width; i++) {
            int x = (int)(out->left + i * out->stride), y = (int)(out->top + j * out->stride);
            const float *place = moved + 2 * (size_t)(CLAMP(y, 0, shape.height - 1) * shape.width +
                                                      CLAMP(x, 0, shape.width - 1));
            x = (int)lrintf(place[0]), y = (int)lrintf(place[1]);
            bool inside = x >= 0 && y >= 0 && x < map->width && y < map->height;
            *classes++ = inside ? map->classes[(size_t)y * map->width + x] : NO_CLASS;
        }
    buffer_free(levels);
}

/* At half resolution, with residual layers whose dilation doubles until they see the window. */
static struct net *default_network(struct input_shape shape, int classes)
{
    int width = classes > 12 ? 64 : 32, stage = 0;
    char *text = xprintf("input\nconv outputs=16 size=3 bias=no\nbatchnorm\nrelu\n"
                         "conv outputs=%d size=3 stride=2 bias=no\nbatchnorm\nrelu name=stage0\n",
                         width);
    for (int dilation = 2; 4 * dilation <= MAX(shape.width, shape.height); dilation *= 2, stage++) {
        char *longer = xprintf("%sconv outputs=%d size=3 dilation=%d pad=%d bias=no\nbatchnorm\n"
                               "add with=stage%d\nrelu name=stage%d\n",
                               text, width, dilation, dilation, stage, stage + 1);
        free(text);
        text = longer;
    }
    char *whole = xprintf("%sconv outputs=%d size=1\n", text, classes);
    struct net *net =
        net_parse(whole, "the default network",
                  (struct net_defaults){ shape.height, shape.width, shape.channels, classes });
    free(whole);
    free(text);
    return net;
}

static struct net *new_network(const struct pixel_course *course)
{
    const struct class_map *maps = course->all.maps;
    int classes = course->all.class_count;
    struct input_shape shape = examples_shape(&course->all.examples, course->options, WINDOW);
    shape.width = shape.height = 4;
    for (int i = 0; i < course->all.examples.count; i++) {
        shape.width = CLAMP(maps[i].width, shape.width, WINDOW);
        shape.height = CLAMP(maps[i].height, shape.height, WINDOW);
    }
    if (shape.channels > NET_MAX_COLORS)
        fail("the pictures have %d channels, and a network takes at most %d; try --method logistic",
             shape.channels, NET_MAX_COLORS);
    const char *path = course->options->architecture_path;
    if (!path)
        return default_network(shape, classes);
    struct architecture architecture = architecture_read(course->options);
    struct net *net =
        net_parse(architecture.text, path,
                  (struct net_defaults){ shape.height, shape.width, shape.channels, classes });
    free(architecture.text);
    if (net->layers[net->layer_count - 1].type == NET_SOFTMAX)
        net_truncate(net, net->layer_count - 2);
    for (const struct net_layer *layer = net->layers; layer < net->layers + net->layer_count;
         layer++)
        if (!net_layer_slides(layer))
            fail_at(path, 0, "layer '%s' cannot slide over a picture; use conv", layer->name);
    if (net->layers[net->layer_count - 1].channels != classes)
        fail_at(path, 0, "the last layer has %d channels, but the maps have %d classes",
                net->layers[net->layer_count - 1].channels, classes);
    return net;
}

/* Also sets the network's mean and deviation, unless its architecture has. */
static uint64_t fit_pictures(struct windows *job, struct net *net)
{
    const struct pixel_course *course = job->course;
    uint64_t print = fingerprint_add(0, &job->changes, sizeof job->changes);
    double sum = 0, square = 0, count = 0;
    for (int i = 0; i < course->count; i++) {
        const struct image *picture = &course->all.examples.pictures[course->order[i]];
        const struct class_map *map = &course->all.maps[course->order[i]];
        struct input_shape shape = { map->width, map->height, job->shape.channels };
        struct image_info info =
            picture_info(shape.width, shape.height, shape.channels,
                         picture->info.type == SAMPLE_U8 ? UINT8_MAX : DEPTH_FLOAT);
        float *levels = buffer_alloc(shape_samples(shape) * sizeof *levels);
        picture_levels(levels, picture, shape);
        for (size_t k = 0; k < shape_samples(shape); k++, count++) {
            sum += levels[k];
            square += (double)levels[k] * levels[k];
        }
        job->pictures[i] = image_alloc(&info);
        store_levels(job->pictures[i].pixels, levels, shape_samples(shape), &info);
        print = fingerprint_add(print, job->pictures[i].pixels, row_bytes(&info) * info.height);
        print = fingerprint_add(print, map->classes, sizeof(int32_t) * map->width * map->height);
        buffer_free(levels);
    }
    double mean = sum / count, deviation = sqrt(fmax(square / count - mean * mean, 0));
    bool stated = states_mean_or_std(net);
    for (int c = 0; c < job->shape.channels && !stated && deviation > 1e-6 * fabs(mean); c++) {
        net->mean[c] = (float)mean;
        net->std[c] = (float)deviation;
    }
    return print;
}

/* A runner tells that, but needs parameters, and training must find none. */
static struct net_map output_map(const struct net *net)
{
    char *text = net_architecture(net);
    struct net *twin = net_parse(text, net->name, (struct net_defaults){ 0 });
    net_own_parameters(twin);
    struct net_runner *runner = net_runner_new(twin, (struct net_run_options){ 0 });
    struct net_map map = net_map_of(runner, 0, net->layers->height, net->layers->width);
    net_runner_free(runner);
    net_free(twin);
    free(text);
    return map;
}

struct net *train_pixel_network(const struct pixel_course *course)
{
    const struct learn_options *options = course->options;
    struct net *net = new_network(course);
    const struct net_layer *input = net->layers;
    struct windows job = { course,
                           net,
                           { input->width, input->height, input->channels },
                           output_map(net),
                           .changes = augmentation_named(
                               options->augment ? options->augment : "scale", amounts),
                           .pictures = xcalloc(course->count, sizeof(struct image)) };
    struct lesson lesson = { .count = course->count * divide_up(LEAST_WINDOWS, course->count),
                             .fill = fill_window,
                             .context = &job,
                             .class_weights = course->class_weights,
                             .fingerprint = fit_pictures(&job, net) };
    int epochs = (int)fmax(round(450 / sqrt(lesson.count)), 2);
    train_network(net, &lesson, options, (struct training_defaults){ epochs, 8 });
    for (int i = 0; i < course->count; i++)
        image_free(&job.pictures[i]);
    free(job.pictures);
    return net;
}
