/* The Fourier route, by overlapping tiles, so that it streams and stays in the cache.
 * The kernel is real, so two tiles side by side go as the parts of one complex transform. */
#include "filter/convolve_routes.h"
#include "filter/edge_run.h"
#include "image/samples.h"

#include <math.h>

struct tiling {
    int width, height; /* of a transform */
    int across, down;  /* the outputs that it yields */
    double cost;
};

struct fourier_plan {
    struct correlation correlation;
    struct tiling tiling;
    struct grid_transform transform;
    float *spectrum;
};

/* 4, 5 or 6 times a power of two. */
static int next_length(int length)
{
    return length % 3 == 0 ? length / 3 * 4 : length % 5 == 0 ? length / 5 * 6 : length / 4 * 5;
}

static struct tiling choose_tiling(const struct image_info *info, const struct weights *weights)
{
    enum { SHORTEST = 32, LONGEST = 8192, CACHED_VALUES = 1 << 15 };
    struct tiling best = { .cost = INFINITY };
    for (int height = SHORTEST; height <= LONGEST; height = next_length(height)) {
        for (int width = SHORTEST; width <= LONGEST; width = next_length(width)) {
            int across = width - weights->width + 1, down = height - weights->height + 1;
            if (across < 1 || down < 1)
                continue;
            double values = (double)width * height;
            double tiles =
                (double)divide_up(info->width, 2 * across) * divide_up(info->height, down);
            double each = 12 * log2(values) + 30 * fmax(log2(values / CACHED_VALUES), 0);
            double cost = (tiles + 0.5) * values * each / info->width / info->height;
            if (cost < best.cost)
                best = (struct tiling){ width, height, across, down, cost };
        }
    }
    return best;
}

double fourier_cost(const struct image_info *info, const struct weights *weights)
{
    return choose_tiling(info, weights).cost;
}

static struct grid_transform plan_grid(struct tiling tiling, size_t channels)
{
    return (struct grid_transform){ strip_fft_of(tiling.width), strip_fft_of(tiling.height),
                                    channels, (2 * channels * tiling.width / STRIP | 1) * STRIP };
}

static void transform_kernel(struct fourier_plan *plan, double gain)
{
    const struct weights *weights = &plan->correlation.weights;
    int width = plan->tiling.width, height = plan->tiling.height;
    struct grid_transform transform = plan_grid(plan->tiling, 1);
    size_t bytes = transform.stride * height * sizeof(float);
    float *grid = memset(buffer_alloc(bytes), 0, bytes);
    for (int y = 0; y < weights->height; y++)
        for (int x = 0; x < weights->width; x++)
            grid[modulo(-y, height) * transform.stride + 2 * (size_t)modulo(-x, width)] =
                (float)(weights->values[y * weights->width + x] * gain / width / height);
    plan->spectrum = frame_alloc(bytes);
    ISA_PICK(grid_kernels)->transform(plan->spectrum, grid, &transform);
    buffer_free(grid);
}

static void pack_row(float *restrict out, const float *left, const float *right, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = left[i];
        out[2 * i + 1] = right[i];
    }
}

static void unpack_row(float *restrict left, float *restrict right, const float *in, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        left[i] = in[2 * i];
        right[i] = in[2 * i + 1];
    }
}

/* Fills the grid with the two tiles whose outputs begin at x. */
static void load_tiles(float *grid, float *run, const struct source *self, int x, struct span rows)
{
    const struct fourier_plan *plan = self->state;
    const struct weights *weights = &plan->correlation.weights;
    size_t channels = self->info.channels, width = plan->tiling.width;
    int left = x - weights->origin_x, length = plan->tiling.across + plan->tiling.width;
    const float *second = run + plan->tiling.across * channels;
    for (int j = 0; j < plan->tiling.height; j++) {
        if (j < rows.end - rows.begin + weights->height - 1)
            load_edge_run(run, self->input, rows.begin + j - weights->origin_y, left, left + length,
                          plan->correlation.edge);
        else
            memset(run, 0, length * channels * sizeof(float));
        pack_row(grid + j * plan->transform.stride, run, second, width * channels);
    }
}

static void store_tiles(const float *grid, float *run, const struct source *self, int x,
                        struct span rows)
{
    static const float ROUNDING = 2e-6F;
    const struct fourier_plan *plan = self->state;
    const struct image_info *to = &self->info;
    size_t channels = to->channels, across = plan->tiling.across;
    size_t count = MIN(2 * plan->tiling.across, to->width - x) * channels;
    float *second = run + across * channels;
    for (int y = rows.begin; y < rows.end; y++, grid += plan->transform.stride) {
        unpack_row(run, second, grid, across * channels);
        /* Colours will be divided by alpha, so what is transparent must be exactly so. */
        for (size_t i = channels - 1; to->alpha && i < count; i += channels)
            run[i] = run[i] < ROUNDING ? 0 : run[i];
        samples()->from_floats(self->row[y] + x * channels * sample_bytes(to->type), run, count,
                               to->type, 1, to->maxval);
    }
}

static void fourier_band(const struct source *self, struct span rows)
{
    const struct fourier_plan *plan = self->state;
    size_t channels = self->info.channels;
    float *grid = scratch_alloc(plan->transform.stride * plan->tiling.height * sizeof(float));
    float *line = scratch_alloc(sizeof(float) * STRIP * channels * plan->tiling.width);
    float *run = scratch_alloc(2 * channels * plan->tiling.width * sizeof(float));
    for (int x = 0; x < self->info.width; x += 2 * plan->tiling.across) {
        load_tiles(grid, run, self, x, rows);
        ISA_PICK(grid_kernels)->filter(grid, plan->spectrum, line, &plan->transform);
        store_tiles(grid, run, self, x, rows);
    }
}

struct source *correlate_by_fourier(struct source *in, const struct correlation *correlation,
                                    int depth)
{
    struct image_info info = with_depth(in->info, depth);
    struct tiling tiling = choose_tiling(&info, &correlation->weights);
    struct fourier_plan plan = {
        .correlation = *correlation,
        .tiling = tiling,
        .transform = plan_grid(tiling, info.channels),
    };
    transform_kernel(&plan, (double)info.maxval / in->info.maxval);
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .run = fourier_band,
                                       .state = FRAME_COPY(plan),
                                       .margin = weights_margin(&correlation->weights),
                                       .band_rows = tiling.down,
                                       .costly = true });
}
