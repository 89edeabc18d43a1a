#include "filter/quantize.h"

#include "color/srgb.h"
#include "filter/quantize_plan.h"

#include <math.h>

const char *const dither_names[] = { "none",   "random", "ordered",  "halftone", "floyd-steinberg",
                                     "jarvis", "stucki", "atkinson", NULL };

/* Bayer's order: each bit of x and y, from the lowest, picks a quarter of what is left. */
static float bayer_rank(int x, int y, int cell)
{
    int rank = 0;
    for (int bit = 1; bit < cell; bit *= 2)
        rank = 4 * rank + ((x ^ y) & bit ? 2 : 0) + (y & bit ? 1 : 0);
    return (float)rank;
}

/* Two round dots a cell, on a screen at 45 degrees, which meet as a chessboard at half tone. */
static float dot_height(int x, int y, int cell)
{
    double height = cos(2 * M_PI * (x + y + 1) / cell) + cos(2 * M_PI * (x - y) / cell);
    return (float)round(height * 1e4);
}

struct spot {
    float height;
    int index;
};

static int by_height(const void *first, const void *second)
{
    const struct spot *a = first, *b = second;
    return a->height != b->height ? (a->height > b->height) * 2 - 1 : a->index - b->index;
}

/* Thresholds are ranks, so that every tone covers its own share of a cell. */
static const float *threshold_cell(enum dither method, int cell)
{
    int count = cell * cell;
    struct spot *spots = frame_alloc(count * sizeof *spots);
    float *thresholds = frame_alloc(count * sizeof *thresholds);
    for (int i = 0; i < count; i++)
        spots[i] = (struct spot){
            (method == DITHER_ORDERED ? bayer_rank : dot_height)(i % cell, i / cell, cell), i
        };
    qsort(spots, count, sizeof *spots, by_height);
    for (int rank = 0; rank < count; rank++)
        thresholds[spots[rank].index] = ((float)rank + 0.5F) / (float)count;
    return thresholds;
}

static struct source *start(struct source *in, struct quantize_plan *plan)
{
    enum dither method = plan->dithering.method;
    if (method == DITHER_ORDERED || method == DITHER_HALFTONE)
        plan->thresholds = threshold_cell(method, plan->dithering.cell);
    if (method >= DITHER_FLOYD_STEINBERG)
        plan->errors = frame_alloc(3 * error_stride(&in->info) * sizeof(float));
    return source_new(&(struct stage){ .info = in->info,
                                       .input = in,
                                       .run = ISA_PICK(quantize_band),
                                       .state = plan,
                                       .sequential = plan->errors,
                                       .costly = plan->palette && in->info.height > 256 });
}

static const float *light_table(const struct source *in, const struct dithering *dithering)
{
    return dithering->linear && is_srgb_picture(&in->info) ? srgb_light_table(in->info.maxval)
                                                           : NULL;
}

static float light_of(const float *table, const struct image_info *info, float level)
{
    return table ? table[lrintf(CLAMP(level, 0, 1) * (float)info->maxval)] : level;
}

static const float *tabulate_positions(const struct image_info *info, const struct levels *levels,
                                       const float *light)
{
    size_t size = info->maxval + 1;
    float *positions = frame_alloc(color_channels(info) * size * sizeof(float));
    for (int c = 0; c < color_channels(info); c++) {
        struct levels mixed = { levels[c].count, frame_alloc(levels[c].count * sizeof(float)) };
        for (int k = 0; k < mixed.count; k++)
            mixed.values[k] = light_of(light, info, levels[c].values[k]);
        for (size_t i = 0; i < size; i++)
            positions[c * size + i] =
                position_among(&mixed, light ? light[i] : (float)i * (1.0F / (float)info->maxval));
    }
    return positions;
}

struct source *quantize_to_levels(struct source *in, const struct levels *levels,
                                  const struct dithering *dithering)
{
    struct quantize_plan plan = { .dithering = *dithering, .levels = levels };
    if (in->info.type != SAMPLE_FLOAT)
        plan.positions = tabulate_positions(&in->info, levels, light_table(in, dithering));
    return start(in, FRAME_COPY(plan));
}

static struct levels *shared_levels(const struct image_info *info, int count)
{
    struct levels *levels = frame_alloc(color_channels(info) * sizeof *levels);
    float *values = frame_alloc(count * sizeof(float));
    for (int c = 0; c < color_channels(info); c++)
        levels[c] = (struct levels){ count, values };
    return levels;
}

struct source *quantize_evenly(struct source *in, int count, double low, double high,
                               const struct dithering *dithering)
{
    double step = (high - low) / (count - 1);
    if (light_table(in, dithering)) {
        struct levels *levels = shared_levels(&in->info, count);
        for (int k = 0; k < count; k++)
            levels->values[k] = storable_level(&in->info, low + k * step);
        return quantize_to_levels(in, levels, dithering);
    }
    struct quantize_plan plan = {
        .dithering = *dithering, .low = (float)low, .step = (float)step, .count = count
    };
    return start(in, FRAME_COPY(plan));
}

struct source *quantize_down(struct source *in, int count, double low, double high)
{
    /* An integer stands for the values up to the next one, so the last bin ends past `high`. */
    double unit = in->info.type == SAMPLE_FLOAT ? 0 : 1.0 / in->info.maxval;
    struct quantize_plan plan = { .low = (float)low,
                                  .step = (float)((high + unit - low) / count),
                                  .count = count,
                                  .truncates = true };
    return start(in, FRAME_COPY(plan));
}

/* Twice the way along the grey axis at which a colour would give way to another. So a pixel that
 * has a palette's colour keeps it, and black and white mix in just the right shares. */
static const float *find_spreads(const struct palette *palette, float widest)
{
    float *spreads = frame_alloc(palette->count * sizeof(float));
    for (int i = 0; i < palette->count; i++) {
        spreads[i] = widest;
        for (int j = 0; j < palette->count; j++) {
            float square = 0, along = 0;
            for (int c = 0; c < 3; c++) {
                float apart = palette->colors[j][c] - palette->colors[i][c];
                square += apart * apart;
                along += apart;
            }
            if (square < spreads[i] * fabsf(along))
                spreads[i] = square / fabsf(along);
        }
    }
    return spreads;
}

static void free_grid(void *grid)
{
    palette_grid_free(grid);
}

struct source *quantize_to_palette(struct source *in, const struct palette *palette,
                                   const struct dithering *dithering)
{
    struct quantize_plan *plan = frame_alloc(sizeof *plan);
    *plan =
        (struct quantize_plan){ .dithering = *dithering,
                                .palette = FRAME_COPY(*palette),
                                .mixed = { palette->count,
                                           frame_alloc(palette->count * sizeof *palette->colors) },
                                .light_table = light_table(in, dithering) };
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3; c++)
            plan->mixed.colors[i][c] =
                light_of(plan->light_table, &in->info, palette->colors[i][c]);
    bool large = (int64_t)in->info.width * in->info.height > 1 << 21;
    plan->grid = palette_grid_build(&plan->mixed, large ? 64 : 16);
    frame_defer(free_grid, &plan->grid);
    if (dithering->method != DITHER_NONE && dithering->method < DITHER_FLOYD_STEINBERG)
        plan->spreads = find_spreads(&plan->mixed, plan->grid.high - plan->grid.low);
    return start(in, plan);
}
