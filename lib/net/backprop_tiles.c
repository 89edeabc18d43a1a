/* 3x3 convolutions by Winograd's method, which takes 36 products for a tile of 16 outputs.
 *
 * The input's gradient is the convolution of the output's with the weights turned about. That is
 * linear in those weights, so their gradient pairs the same transformed tiles with the input's. */
#include "net/backprop_layers.h"

enum { TILE = 4, POINTS = 36, TAPS = 9 };

static int tiles_in(int height, int width)
{
    return divide_up(height, TILE) * divide_up(width, TILE);
}

bool suits_tiles(const struct net *net, int index)
{
    const struct net_layer *layer = &net->layers[index];
    struct window window = layer->window;
    if (layer->type != NET_CONV || window.height != 3 || window.width != 3 || window.stride != 1 ||
        window.pad != 1 || window.dilation != 1)
        return false;
    int inputs = net->layers[layer->input].channels, outputs = layer->channels;
    return inputs % MAX_LANES == 0 && outputs % MAX_LANES == 0 && inputs * outputs <= 256 * 256 &&
           8.0 * tiles_in(layer->height, layer->width) <= (double)layer->height * layer->width;
}

static struct tile_places planes_at(float *first, ptrdiff_t step, int count)
{
    struct tile_places planes = { 0 };
    for (int i = 0; i < count; i++)
        planes.at[i] = first + i * step;
    return planes;
}

static void pack_points(float **packed, float *weights, int rows, int columns)
{
    ptrdiff_t size = (ptrdiff_t)rows * columns, step = size + MAX_LANES;
    float *points = buffer_alloc(POINTS * step * sizeof(float));
    struct tile_places from = planes_at(weights, size, TAPS), to = planes_at(points, step, POINTS);
    pass_kernels()->weights_in(&to, &from, size);
    for (int i = 0; i < POINTS; i++)
        packed[i] = matrix_pack(matrix_of(to.at[i], rows, columns));
    buffer_free(points);
}

void tiled_pack(struct backprop *graph, int index)
{
    struct backprop_layer *state = &graph->layers[index];
    int inputs = graph->net->layers[state->input].channels;
    int outputs = graph->net->layers[index].channels;
    float *weights = graph->values + state->blocks[NET_WEIGHT].offset;
    pack_points(state->packed[0], weights, inputs, outputs);
    if (!graph->layers[state->input].learns)
        return;
    float *turned = buffer_alloc(state->blocks[NET_WEIGHT].count * sizeof(float));
    for (int tap = 0; tap < TAPS; tap++)
        for (int k = 0; k < outputs; k++)
            for (int c = 0; c < inputs; c++)
                turned[(tap * outputs + k) * inputs + c] =
                    weights[((TAPS - 1 - tap) * inputs + c) * outputs + k];
    pack_points(state->packed[1], turned, outputs, inputs);
    buffer_free(turned);
}

/* Tiles go a few at a time, so that their 36 matrices stay in the cache. */
struct tiling {
    int total, chunk, first, count;
    ptrdiff_t step; /* between matrices: an odd number of cache lines */
    float *zeros, *discarded;
};

static struct tiling tiling_begin(const struct layer_work *work)
{
    int widest = MAX(work->in.channels, work->out.channels);
    int total = work->in.count * tiles_in(work->in.height, work->in.width);
    int chunk = MIN(total, round_up(divide_up(total, divide_up(total, widest > 32 ? 96 : 48)), 6));
    float *zeros = pass_take(work->pass, 2 * (size_t)widest);
    memset(zeros, 0, widest * sizeof(float));
    return (
        struct tiling){ total, chunk, 0, 0, (chunk * widest) | MAX_LANES, zeros, zeros + widest };
}

static bool next_chunk(struct tiling *tiling)
{
    tiling->first += tiling->count;
    tiling->count = MIN(tiling->chunk, tiling->total - tiling->first);
    return tiling->count > 0;
}

/* Transforms each tile of the chunk between a map and the matrices. */
ALWAYS_INLINE void transform_chunk(const struct tiling *tiling, struct tensor map, float *matrices,
                                   tile_transform_fn *transform, int margin, bool to_map)
{
    struct tile_places planes = planes_at(matrices, tiling->step, POINTS), pixels = { 0 };
    int across = divide_up(map.width, TILE), each = tiles_in(map.height, map.width);
    int side = TILE + 2 * margin;
    float *outside = to_map ? tiling->discarded : tiling->zeros;
    for (int tile = tiling->first; tile < tiling->first + tiling->count; tile++) {
        int top = tile % each / across * TILE - margin, left = tile % each % across * TILE - margin;
        ptrdiff_t corner = ((ptrdiff_t)(tile / each) * map.height + top) * map.width + left;
        UNROLLED_FOR (int y = 0; y < side; y++) {
            unsigned width = (unsigned)(top + y) < (unsigned)map.height ? (unsigned)map.width : 0;
            UNROLLED_FOR (int x = 0; x < side; x++)
                pixels.at[y * side + x] =
                    (unsigned)(left + x) < width
                        ? map.values + (corner + (ptrdiff_t)y * map.width + x) * map.channels
                        : outside;
        }
        transform(to_map ? &pixels : &planes, to_map ? &planes : &pixels, map.channels);
        planes.offset += map.channels;
    }
}

static void tiles_in_with_margin(const struct tiling *tiling, struct tensor map, float *matrices)
{
    transform_chunk(tiling, map, matrices, pass_kernels()->input_in, 1, false);
}

static void tiles_out(const struct tiling *tiling, struct tensor map, float *matrices)
{
    transform_chunk(tiling, map, matrices, pass_kernels()->output_out, 0, true);
}

static void multiply_point(float *out, const float *in, int tiles, const float *packed, int inputs,
                           int outputs)
{
    matrix_multiply(&(struct product){ .a = matrix_of(in, tiles, inputs),
                                       .b = matrix_of(NULL, inputs, outputs),
                                       .packed_b = packed,
                                       .out = out });
}

void tiled_forward(const struct layer_work *work)
{
    struct tiling tiling = tiling_begin(work);
    float *products = pass_take(work->pass, (POINTS + 1) * tiling.step);
    float *inputs = products + tiling.step; /* each product replaces the matrix before its own */
    while (next_chunk(&tiling)) {
        tiles_in_with_margin(&tiling, work->in, inputs);
        for (int i = 0; i < POINTS; i++)
            multiply_point(products + i * tiling.step, inputs + i * tiling.step, tiling.count,
                           work->state->packed[0][i], work->in.channels, work->out.channels);
        tiles_out(&tiling, work->out, products);
    }
    pass_give(work->pass, products);
    pass_give(work->pass, tiling.zeros);
}

float *tiled_backward(const struct layer_work *work)
{
    struct backprop_pass *pass = work->pass;
    struct tiling tiling = tiling_begin(work);
    struct tensor out_gradient = work->out, in_gradient = work->in;
    out_gradient.values = work->out_gradient;
    in_gradient.values = work->input_learns ? pass_take(pass, tensor_size(&work->in)) : NULL;
    int inputs = work->in.channels, outputs = work->out.channels;
    ptrdiff_t size = (ptrdiff_t)inputs * outputs;
    float *ins = pass_take(pass, (POINTS + 1) * tiling.step);
    float *outs = pass_take(pass, (POINTS + 1) * tiling.step);
    float *sums = pass_take(pass, POINTS * (size + MAX_LANES));
    struct tile_places points = planes_at(sums, size + MAX_LANES, POINTS);
    while (next_chunk(&tiling)) {
        transform_chunk(&tiling, work->in, ins, pass_kernels()->output_in, 0, false);
        tiles_in_with_margin(&tiling, out_gradient, outs);
        for (int i = 0; i < POINTS; i++) {
            float *in = ins + i * tiling.step, *out = outs + i * tiling.step;
            matrix_multiply(
                &(struct product){ .a = matrix_transposed(matrix_of(in, tiling.count, inputs)),
                                   .b = matrix_of(out, tiling.count, outputs),
                                   .out = points.at[i],
                                   .accumulate = tiling.first > 0 });
            if (work->input_learns)
                multiply_point(in, out, tiling.count, work->state->packed[1][i], outputs, inputs);
        }
        if (work->input_learns)
            tiles_out(&tiling, in_gradient, ins);
    }
    struct tile_places taps =
        planes_at(work->gradients[NET_WEIGHT] + (TAPS - 1) * size, -size, TAPS);
    pass_kernels()->weights_out(&taps, &points, size);
    pass_give(pass, sums);
    pass_give(pass, outs);
    pass_give(pass, ins);
    pass_give(pass, tiling.zeros);
    return in_gradient.values;
}
