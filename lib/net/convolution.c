#include "base/memory.h"
#include "base/threads.h"
#include "net/layers.h"
#include "net/matrix_kernels.h"

/* Weights that are used once are transformed a few channels at a time, and never leave the cache.
 */
enum { CHUNK = 64, TILE_BLOCK = 24, FEW_TILES = 64 };

bool suits_winograd(const struct convolution *convolution, const struct tensor *out)
{
    const struct window *window = &convolution->window;
    int channels = convolution->weights.rows.count / 9;
    if (window->height != 3 || window->width != 3 || window->stride != 1 || channels % MAX_LANES ||
        out->channels % MAX_LANES || channels > WINOGRAD_CHANNELS)
        return false;
    double tiles = (double)winograd_tiles(out->height, window->dilation) *
                   winograd_tiles(out->width, window->dilation);
    /* The weights grow fourfold: large ones must serve enough tiles to repay their reading. */
    return tiles * 8 <= (double)out->height * out->width &&
           (tiles >= 9 || channels * out->channels <= 128 * 128);
}

/* Planes a power of two apart would fight for one place in the cache. */
static size_t plane_step(size_t floats)
{
    return (floats + 31) / 32 * 32 + 16;
}

static struct planes_of_tiles planes_alloc(int rows, int columns)
{
    size_t step = plane_step((size_t)rows * columns);
    return (struct planes_of_tiles){ buffer_alloc(WINOGRAD_PLANES * step * sizeof(float)), step };
}

static void transform_chunk(struct planes_of_tiles to, const struct matrix_view *weights,
                            int column, int channel, int count)
{
    enum { AT_ONCE = 16 };
    _Alignas(64) float packed[AT_ONCE * 9 * MAX_PANEL];
    const struct matrix_kernels *matrix = ISA_PICK(matrix_kernels);
    for (int done = 0; done < count; done += AT_ONCE, to.values += AT_ONCE * matrix->panel) {
        matrix->pack(packed, weights, column, 9 * (channel + done), 9 * AT_ONCE);
        ISA_PICK(net_kernels)->transform_weights(to, packed, AT_ONCE);
    }
}

struct preparation {
    const struct matrix_view *weights;
    struct planes_of_tiles planes;
};

static void prepare_panel(void *context, int index)
{
    const struct preparation *preparation = context;
    int channels = preparation->weights->rows.count / 9;
    int column = index * ISA_PICK(matrix_kernels)->panel;
    struct planes_of_tiles to = preparation->planes;
    to.values += (size_t)column * channels;
    transform_chunk(to, preparation->weights, column, 0, channels);
}

float *prepare_convolution(const struct convolution *convolution, bool winograd)
{
    const struct matrix_view *weights = &convolution->weights;
    if (!winograd)
        return matrix_pack(*weights);
    int panel = ISA_PICK(matrix_kernels)->panel, columns = round_up(weights->columns.count, panel);
    struct preparation preparation = { weights, planes_alloc(weights->rows.count / 9, columns) };
    parallel_for(columns / panel, prepare_panel, &preparation);
    return preparation.planes.values;
}

struct winograd {
    struct tile_range tiles;
    struct planes_of_tiles input;
    const float *prepared;
    int columns; /* for one job */
};

/* Adds the terms of `count` channels, from number `channel`. */
static void multiply_planes(const struct winograd *work, struct planes_of_tiles sums,
                            struct planes_of_tiles weights, int columns, int channel, int count)
{
    int tiles = work->tiles.count;
    struct product product = { .a = matrix_of(NULL, tiles, work->tiles.in->channels),
                               .b = matrix_of(NULL, count, columns),
                               .accumulate = channel > 0 };
    product.a.columns.count = count;
    for (size_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
        product.a.values = work->input.values + plane * work->input.step + channel;
        product.packed_b = weights.values + plane * weights.step;
        product.out = sums.values + plane * sums.step;
        ISA_PICK(matrix_kernels)->multiply(&product, (struct matrix_block){ 0, tiles, 0, columns });
    }
}

static void compute_columns(void *context, int index)
{
    const struct winograd *work = context;
    int channels = work->tiles.in->channels, outputs = work->tiles.out->channels;
    int panel = ISA_PICK(matrix_kernels)->panel, column = index * work->columns;
    int columns = MIN(work->columns, outputs - column);
    struct planes_of_tiles sums = planes_alloc(work->tiles.count, columns);
    if (work->prepared) {
        struct planes_of_tiles weights = { (float *)work->prepared + (size_t)column * channels,
                                           plane_step((size_t)channels *
                                                      round_up(outputs, panel)) };
        multiply_planes(work, sums, weights, columns, 0, channels);
    } else {
        struct planes_of_tiles weights = planes_alloc(CHUNK, panel);
        for (int channel = 0; channel < channels; channel += CHUNK) {
            int count = MIN(CHUNK, channels - channel);
            transform_chunk(weights, &work->tiles.convolution->weights, column, channel, count);
            multiply_planes(work, sums, weights, columns, channel, count);
        }
        buffer_free(weights.values);
    }
    ISA_PICK(net_kernels)->transform_output(sums, &work->tiles, column, columns);
    buffer_free(sums.values);
}

static void transform_tiles(void *context, size_t begin, size_t end)
{
    const struct winograd *work = context;
    struct tile_range tiles = work->tiles;
    struct planes_of_tiles to = work->input;
    tiles.first += (int)begin;
    tiles.count = (int)(end - begin);
    to.values += begin * tiles.in->channels;
    ISA_PICK(net_kernels)->transform_input(to, &tiles);
}

static void compute_tiles(void *context, size_t begin, size_t end)
{
    struct winograd work = *(const struct winograd *)context;
    work.tiles.first = (int)begin;
    work.tiles.count = (int)(end - begin);
    work.input = planes_alloc(work.tiles.count, work.tiles.in->channels);
    parallel_ranges(end - begin, 8, transform_tiles, &work);
    parallel_for(divide_up(work.tiles.out->channels, work.columns), compute_columns, &work);
    buffer_free(work.input.values);
}

/* Threads share out blocks of tiles, or the outputs if there is one block. */
static void convolve_winograd(const struct convolution *convolution, const struct tensor *in,
                              const struct tensor *out)
{
    int dilation = convolution->window.dilation;
    int tiles =
        out->count * winograd_tiles(out->height, dilation) * winograd_tiles(out->width, dilation);
    struct winograd work = { .tiles = { convolution, in, out, 0, 0 },
                             .prepared = convolution->prepared,
                             .columns = 64 };
    float *own = NULL;
    if (!work.prepared && tiles > FEW_TILES)
        work.prepared = own = prepare_convolution(convolution, true);
    if (!work.prepared)
        work.columns = ISA_PICK(matrix_kernels)->panel;
    /* Every block reads all the weights, so large weights want large blocks. */
    int block = in->channels * out->channels > 128 * 128 ? 2 * TILE_BLOCK : TILE_BLOCK;
    block = tiles <= FEW_TILES ? tiles : round_up(divide_up(tiles, divide_up(tiles, block)), 6);
    parallel_ranges((size_t)tiles, (size_t)block, compute_tiles, &work);
    buffer_free(own);
}

void convolve_tensor(const struct convolution *convolution, const struct tensor *in,
                     const struct tensor *out)
{
    if (suits_winograd(convolution, out)) {
        convolve_winograd(convolution, in, out);
        return;
    }
    const struct finishing *finishing = &convolution->finishing;
    struct patches patches = patches_of(in, convolution->window, false);
    matrix_multiply(&(struct product){ .a = patches.view,
                                       .b = convolution->weights,
                                       .packed_b = convolution->prepared,
                                       .out = out->values,
                                       .scale = finishing->scale,
                                       .bias = finishing->bias,
                                       .residual = finishing->residual,
                                       .relu = finishing->relu });
    patches_free(&patches);
}

struct places {
    const struct convolution *convolution;
    const struct tensor *out;
    struct matrix_view patches;
};

static void connect_place(void *context, int place)
{
    const struct places *places = context;
    const struct tensor *out = places->out;
    const float *bias = places->convolution->finishing.bias;
    int per_picture = out->height * out->width;
    struct product product = { .a = places->patches,
                               .b = places->convolution->weights,
                               .out = out->values + (size_t)place * out->channels,
                               .out_step = (ptrdiff_t)tensor_picture_size(out),
                               .bias = bias ? bias + (size_t)place * out->channels : NULL };
    const int *starts = product.a.rows.offsets;
    product.a.values += starts[place];
    product.a.rows =
        (struct matrix_axis){ out->count, out->count > 1 ? starts[per_picture] : 0, NULL };
    product.b.values += (size_t)place * out->channels * product.b.rows.count;
    matrix_multiply(&product);
}

void connect_locally(const struct convolution *convolution, const struct tensor *in,
                     const struct tensor *out)
{
    struct patches patches = patches_of(in, convolution->window, false);
    parallel_for(out->height * out->width, connect_place,
                 &(struct places){ convolution, out, patches.view });
    patches_free(&patches);
}
