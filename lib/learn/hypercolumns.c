#include "learn/hypercolumns.h"

#include "base/fail.h"
#include "learn/linear_kernels.h"
#include "net/picture.h"

#include <math.h>

enum { CUES = 5 }; /* for each colour, in a pyramid */

struct column_source columns_of_net(struct net *net, int most)
{
    struct column_source source = { net, .colors = net->layers[0].channels };
    int last = 0, backwards[MOST_COLUMN_MAPS];
    while (last + 1 < net->layer_count && net_layer_slides(&net->layers[last + 1]))
        last++;
    if (!last)
        fail_at(net->name, 0, "the network starts with no convolution, so it gives no maps");
    net_truncate(net, last);
    source.runner = net_runner_new(net, (struct net_run_options){ 0 });
    for (int i = last, coarser = INT32_MAX; i > 0 && source.count < most; i--) {
        int stride = net_map_of(source.runner, i, net->layers->height, net->layers->width).stride;
        if (stride < coarser) {
            backwards[source.count++] = i;
            coarser = stride;
        }
    }
    for (int i = 0; i < source.count; i++) {
        source.layers[i] = backwards[source.count - 1 - i];
        source.length += source.channels[i] = net->layers[source.layers[i]].channels;
    }
    return source;
}

struct column_source columns_of_pyramid(int colors)
{
    struct column_source source = { .count = MOST_COLUMN_MAPS, .colors = colors };
    for (int i = 0; i < source.count; i++)
        source.length += source.channels[i] = CUES * colors;
    return source;
}

void column_source_free(struct column_source *source)
{
    net_runner_free(source->runner);
    if (source->net)
        net_free(source->net);
}

static float *cell_at(const struct tensor *map, int x, int y)
{
    size_t row = CLAMP(y, 0, map->height - 1);
    return map->values + (row * map->width + CLAMP(x, 0, map->width - 1)) * map->channels;
}

/* Each level in the first channels gets its square, and the sizes of its differences are added to
 * what finer levels had. */
static void add_cues(const struct tensor *map, int colors)
{
    for (int y = 0; y < map->height; y++)
        for (int x = 0; x < map->width; x++) {
            const float *left = cell_at(map, x - 1, y), *right = cell_at(map, x + 1, y);
            const float *above = cell_at(map, x, y - 1), *below = cell_at(map, x, y + 1);
            float *cell = cell_at(map, x, y);
            for (int c = 0; c < colors; c++) {
                cell[colors + c] = 4 * cell[c] * (1 - cell[c]);
                cell[2 * colors + c] += fabsf(right[c] - cell[c]) + fabsf(left[c] - cell[c]);
                cell[3 * colors + c] += fabsf(below[c] - cell[c]) + fabsf(above[c] - cell[c]);
                cell[4 * colors + c] +=
                    fabsf(left[c] + right[c] + above[c] + below[c] - 4 * cell[c]);
            }
        }
}

static struct column_map halved(const struct column_map *fine)
{
    const struct tensor *in = &fine->cells;
    struct tensor out = tensor_alloc(1, (in->height + 1) / 2, (in->width + 1) / 2, in->channels);
    memset(out.values, 0, tensor_picture_size(&out) * sizeof(float));
    for (int y = 0; y < 2 * out.height; y++)
        for (int x = 0; x < 2 * out.width; x++)
            ISA_PICK(linear_kernels)
                ->add_scaled(cell_at(&out, x / 2, y / 2), cell_at(in, x, y), 0.25F, in->channels);
    float middle = fine->left + fine->stride / 2;
    return (struct column_map){ out, middle, middle, 2 * fine->stride };
}

static void pyramid_maps(struct column_map *maps, const struct image *picture,
                         struct input_shape shape)
{
    size_t colors = shape.channels;
    maps[0] =
        (struct column_map){ tensor_alloc(1, shape.height, shape.width, CUES * shape.channels), 0,
                             0, 1 };
    float *levels = buffer_alloc(shape_samples(shape) * sizeof *levels),
          *cells = maps->cells.values;
    picture_levels(levels, picture, shape);
    memset(cells, 0, CUES * shape_samples(shape) * sizeof *cells);
    for (size_t i = 0; i < shape_samples(shape); i += colors)
        memcpy(cells + CUES * i, levels + i, colors * sizeof *cells);
    buffer_free(levels);
    for (int i = 0; i < MOST_COLUMN_MAPS; i++) {
        if (i)
            maps[i] = halved(&maps[i - 1]);
        add_cues(&maps[i].cells, shape.channels);
    }
}

void column_maps(struct column_map *maps, const struct column_source *source,
                 const struct image *picture, int width, int height)
{
    if (!source->net) {
        pyramid_maps(maps, picture, (struct input_shape){ width, height, source->colors });
        return;
    }
    /* A picture too small for the layers is stretched to the size that they were made for. */
    int zoom = 1;
    while (!net_map_of(source->runner, 0, height * zoom, width * zoom).width)
        zoom *= 2;
    struct tensor input = tensor_alloc(1, height * zoom, width * zoom, source->colors);
    picture_levels(input.values, picture,
                   (struct input_shape){ input.width, input.height, input.channels });
    net_normalize(source->net, input.values, (size_t)input.width * input.height);
    struct tensor outputs[MOST_COLUMN_MAPS];
    net_run_layers(source->runner, &input, source->layers, source->count, outputs);
    for (int i = 0; i < source->count; i++) {
        struct net_map at =
            net_map_of(source->runner, source->layers[i], input.height, input.width);
        maps[i] = (struct column_map){ outputs[i], (float)((at.left + 0.5) / zoom - 0.5),
                                       (float)((at.top + 0.5) / zoom - 0.5),
                                       (float)at.stride / (float)zoom };
    }
    tensor_free(&input);
}

void add_map_sample(float *sums, const struct column_map *map, float x, float y)
{
    x = (x - map->left) / map->stride;
    y = (y - map->top) / map->stride;
    int left = (int)(x + 4096) - 4096, top = (int)(y + 4096) - 4096, channels = map->cells.channels;
    float u = x - (float)left, v = y - (float)top;
    const float *a = cell_at(&map->cells, left, top), *b = cell_at(&map->cells, left + 1, top);
    const float *c = cell_at(&map->cells, left, top + 1),
                *d = cell_at(&map->cells, left + 1, top + 1);
    float *restrict out = sums;
    for (int k = 0; k < channels; k++)
        out[k] += (1 - v) * (a[k] + u * (b[k] - a[k])) + v * (c[k] + u * (d[k] - c[k]));
}
