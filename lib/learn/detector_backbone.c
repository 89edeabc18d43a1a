/* An R-CNN's features: a network's deepest map, which knows best what is there, beside one of twice
 * the resolution, which knows better where. Both are reduced to their main axes. */
#include "base/fail.h"
#include "base/random.h"
#include "learn/detector_views.h"
#include "learn/linear_kernels.h"
#include "math/dense.h"
#include "net/picture.h"

enum { PROBE_SIDE = 512, FINEST_CELL = 8, AXIS_ROUNDS = 3 };

static bool gives_features(const struct net_layer *layer)
{
    return net_layer_slides(layer) && layer->type != NET_SOFTMAX;
}

static struct net_map probe(const struct backbone *backbone, int layer)
{
    return net_map_of(backbone->runner, layer, PROBE_SIDE, PROBE_SIDE);
}

struct backbone backbone_of(struct net *net, const char *last)
{
    int deepest = 0;
    while (deepest + 1 < net->layer_count && gives_features(&net->layers[deepest + 1]))
        deepest++;
    if (!deepest || (net->layers[0].channels != 1 && net->layers[0].channels != 3))
        fail_at(net->name, 0, "an R-CNN needs a network that begins by convolving grey or RGB");
    if (last) {
        int named = net_find_layer(net, last);
        if (named < 1 || named > deepest)
            fail_usage("--layer %s is no map of features; the last that is one is %s", last,
                       net->layers[deepest].name);
        deepest = named;
    }
    net_truncate(net, deepest);
    struct backbone backbone = {
        .net = net, .runner = net_runner_new(net, (struct net_run_options){ .layer = deepest })
    };
    if (!probe(&backbone, deepest).width)
        fail_at(net->name, 0, "the network needs too large an input for an R-CNN");
    int stride = probe(&backbone, deepest).stride, finer = deepest;
    while (finer > 0 && probe(&backbone, finer).stride >= stride)
        finer--;
    if (finer > 0 && stride > FINEST_CELL)
        backbone.layers[backbone.layer_count++] = finer;
    backbone.layers[backbone.layer_count++] = deepest;
    for (int i = 0; i < backbone.layer_count; i++)
        backbone.raw_channels += round_up(net->layers[backbone.layers[i]].channels, MAX_LANES);
    return backbone;
}

void backbone_free(struct backbone *backbone)
{
    if (!backbone->net)
        return;
    net_runner_free(backbone->runner);
    net_free(backbone->net);
    free(backbone->projection);
    free(backbone->bias);
}

static float length_of(const float *values, int count)
{
    return sqrtf(ISA_PICK(linear_kernels)->dot(values, values, count) + 1e-12F);
}

/* Resamples a layer's output into the raw map's channels from `first` on. */
static int add_layer(const struct cell_map *raw, int first, const struct tensor *output,
                     struct sample_grid grid)
{
    int channels = round_up(output->channels, MAX_LANES);
    struct cell_map layer = cell_map_new(grid, channels);
    const float *from = output->values;
    for (int y = 0; y < grid.height; y++)
        for (int x = 0; x < grid.width; x++, from += output->channels)
            memcpy(memset(map_cell(&layer, x, y), 0, channels * sizeof *from), from,
                   output->channels * sizeof *from);
    float *row = buffer_alloc(sizeof *row * raw->grid.width * channels);
    for (int y = 0; y < raw->grid.height; y++) {
        struct sample_grid bins = raw->grid;
        bins.top += (float)y * bins.step_y, bins.height = 1;
        ISA_PICK(cell_kernels)->pool(row, 0, &layer, &bins);
        for (int x = 0; x < bins.width; x++) {
            const float *cell = row + (size_t)x * channels;
            float *out = map_cell(raw, x, y) + first, scale = 1 / length_of(cell, channels);
            for (int k = 0; k < channels; k++)
                out[k] = scale > 0 ? cell[k] * scale : 0; /* a network may overflow */
        }
    }
    buffer_free(row);
    buffer_free(layer.values);
    return first + channels;
}

static struct sample_grid layer_grid(const struct backbone *backbone, int index,
                                     const struct sample_grid *pixels)
{
    struct net_map map =
        net_map_of(backbone->runner, backbone->layers[index], pixels->height, pixels->width);
    float step = pixels->step_x, cell = step * (float)map.stride;
    return (struct sample_grid){ pixels->left + (float)(map.left + 0.5) * step - cell / 2,
                                 pixels->top + (float)(map.top + 0.5) * step - cell / 2,
                                 cell,
                                 cell,
                                 map.width,
                                 map.height };
}

struct cell_map backbone_raw_map(const struct detector *detector, const struct view *view)
{
    const struct backbone *backbone = &detector->backbone;
    float step = view->smallest / (detector->window_cells * NETWORK_CELL);
    struct sample_grid pixels = { (float)view->region.x,
                                  (float)view->region.y,
                                  step,
                                  step,
                                  (int)ceil(view->region.width / step),
                                  (int)ceil(view->region.height / step) };
    int least = FINEST_CELL;
    while (!net_map_of(backbone->runner, 0, least, least).width)
        least *= 2;
    pixels.width = MAX(pixels.width, least), pixels.height = MAX(pixels.height, least);

    struct sample_grid sampled = view_grid(view, pixels);
    struct tensor input =
        tensor_alloc(1, pixels.height, pixels.width, backbone->net->layers[0].channels);
    struct tensor outputs[COUNT(backbone->layers)];
    octaves_sample(input.values, input.channels, &view->picture->octaves, &sampled);
    net_normalize(backbone->net, input.values, (size_t)pixels.width * pixels.height);
    net_run_layers(backbone->runner, &input, backbone->layers, backbone->layer_count, outputs);
    tensor_free(&input);

    struct sample_grid grid = layer_grid(backbone, 0, &pixels);
    while (grid.step_x < 0.99F * FINEST_CELL * step) {
        grid.step_x *= 2, grid.step_y *= 2;
        grid.width = divide_up(grid.width, 2), grid.height = divide_up(grid.height, 2);
    }
    struct cell_map raw = cell_map_new(grid, backbone->raw_channels);
    for (int i = 0, first = 0; i < backbone->layer_count; i++) {
        first = add_layer(&raw, first, &outputs[i], layer_grid(backbone, i, &pixels));
        tensor_free(&outputs[i]);
    }
    return raw;
}

struct cell_map backbone_project(const struct detector *detector, struct cell_map raw)
{
    struct cell_map map = cell_map_new(raw.grid, detector->channels);
    struct product product = { .b = matrix_of(detector->backbone.projection, raw.channels,
                                              map.channels),
                               .bias = detector->backbone.bias };
    float *packed = matrix_pack(product.b);
    product.packed_b = packed;
    for (int y = 0; y < raw.grid.height; y++) {
        product.a = matrix_of(map_cell(&raw, 0, y), raw.grid.width, raw.channels);
        product.out = map_cell(&map, 0, y);
        matrix_multiply(&product);
    }
    buffer_free(packed);
    buffer_free(raw.values);
    return map;
}

static float *multiplied(struct matrix_view a, struct matrix_view b)
{
    float *out = buffer_alloc(sizeof *out * a.rows.count * b.columns.count);
    matrix_multiply(&(struct product){ .a = a, .b = b, .out = out });
    return out;
}

/* Gram and Schmidt's. A row that the earlier ones span becomes zeros. */
static void make_orthonormal(float *rows, int count, int length)
{
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    for (float *row = rows; row < rows + (size_t)count * length; row += length) {
        float before = length_of(row, length);
        for (const float *earlier = rows; earlier < row; earlier += length)
            kernels->add_scaled(row, earlier, -kernels->dot(row, earlier, length), length);
        float after = length_of(row, length), scale = after > 1e-4F * before ? 1 / after : 0;
        for (int k = 0; k < length; k++)
            row[k] *= scale;
    }
}

/* Rows that span the cells' main axes, by subspace iteration. */
static float *main_subspace(struct matrix_view cells, int count, int seed)
{
    int length = cells.columns.count;
    float *basis = buffer_alloc(sizeof *basis * count * length);
    for (int i = 0; i < count * length; i++)
        basis[i] = random_unit(random_key(seed, 0), i) - 0.5F;
    for (int round = 0; round < AXIS_ROUNDS; round++) {
        float *along = multiplied(matrix_of(basis, count, length), matrix_transposed(cells));
        buffer_free(basis);
        basis = multiplied(matrix_of(along, count, cells.rows.count), cells);
        buffer_free(along);
        make_orthonormal(basis, count, length);
    }
    return basis;
}

/* Turns the basis onto the axes, and goes half way to making them equally strong. A cell comes out
 * with a mean length of about 1. */
static void set_projection(float *projection, struct matrix_view cells, struct matrix_view basis)
{
    int count = basis.rows.count, length = basis.columns.count, squares = count * count;
    float *along = multiplied(basis, matrix_transposed(cells));
    struct matrix_view view = matrix_of(along, count, cells.rows.count);
    float *turn = multiplied(view, matrix_transposed(view));
    double *spread = xmalloc(sizeof *spread * (2 * squares + count)), *axes = spread + squares;
    double *variances = axes + squares, total = 1e-12;
    for (int i = 0; i < squares; i++)
        spread[i] = turn[i] / (double)cells.rows.count;
    symmetric_eigen(variances, axes, spread, count);
    double least = 1e-3 * variances[0] + 1e-12;
    for (int i = 0; i < count; i++)
        total += sqrt(fmax(variances[i], least));
    for (int i = 0; i < squares; i++)
        turn[i] = (float)(axes[i] / sqrt(total * sqrt(fmax(variances[i / count], least))));
    matrix_multiply(
        &(struct product){ .a = matrix_transposed(basis),
                           .b = matrix_transposed(matrix_of(turn, count, count)),
                           .out = memset(projection, 0, sizeof(float) * length * count) });
    free(spread);
    buffer_free(turn);
    buffer_free(along);
}

void backbone_fit(struct detector *detector, float *cells, int count, int seed)
{
    struct backbone *backbone = &detector->backbone;
    int length = backbone->raw_channels, channels = detector->channels;
    float *mean = xcalloc(length, sizeof *mean);
    for (size_t i = 0; i < (size_t)count; i++)
        for (int k = 0; k < length; k++)
            mean[k] += cells[i * length + k] / (float)count;
    for (size_t i = 0; i < (size_t)count; i++)
        for (int k = 0; k < length; k++)
            cells[i * length + k] -= mean[k];
    float *basis = main_subspace(matrix_of(cells, count, length), channels, seed);
    backbone->projection = xmalloc(sizeof(float) * length * channels + BUFFER_SLACK);
    backbone->bias = xcalloc(channels, sizeof(float));
    set_projection(backbone->projection, matrix_of(cells, count, length),
                   matrix_of(basis, channels, length));
    for (int k = 0; k < length; k++)
        for (int c = 0; c < channels; c++)
            backbone->bias[c] -= mean[k] * backbone->projection[k * channels + c];
    buffer_free(basis);
    free(mean);
}
