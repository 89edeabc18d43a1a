#include "color/equalize.h"

#include "base/threads.h"
#include "color/curve.h"
#include "color/luma.h"
#include "image/samples.h"
#include "image/tally.h"

#include <math.h>

static const struct selection visible_gray = { 0, true };

/* The level for each bin, or NULL if at most one is used. Frees the counts. */
static float *cumulative_levels(uint64_t *counts, size_t bins)
{
    uint64_t darkest = 0, total = 0, sum = 0;
    for (size_t i = 0; i < bins; i++) {
        darkest = darkest ? darkest : counts[i];
        total += counts[i];
    }
    float *levels = total > darkest ? frame_alloc(bins * sizeof(float)) : NULL;
    for (size_t i = 0; levels && i < bins; i++) {
        sum += counts[i];
        levels[i] = (float)((double)(MAX(sum, darkest) - darkest) / (double)(total - darkest));
    }
    free(counts);
    return levels;
}

struct float_ranks {
    struct key_bins bins;
    const float *levels;
};

static void rank_floats(float *values, size_t count, const void *context)
{
    const struct float_ranks *ranks = context;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[i] = ranks->levels[key_bin(&ranks->bins, values[i])];
}

/* Bins are finest where samples are many, so that neither the range nor outliers matter. */
static struct source *equalize_floats(struct source *gray, int depth)
{
    enum { FINENESS = 17 }; /* a bin's share of the pixels is about 2^-FINENESS */
    struct float_ranks *ranks = frame_alloc(sizeof *ranks);
    uint64_t *groups = tally_key_groups(gray, visible_gray);
    uint64_t pixels = (uint64_t)gray->info.width * gray->info.height;
    for (int group = 0; group < KEY_GROUPS; group++) {
        int bits = 0;
        while (bits < GROUP_BITS && groups[group] << (FINENESS - bits) > pixels)
            bits++;
        ranks->bins.bits[group] = (uint8_t)bits;
    }
    free(groups);
    uint64_t *counts = tally_keys(gray, visible_gray, &ranks->bins);
    ranks->levels = cumulative_levels(counts, ranks->bins.first[KEY_GROUPS]);
    return ranks->levels ? apply_function(gray, rank_floats, ranks, depth) : NULL;
}

static struct source *kept_luma(struct source *in)
{
    source_keep(in);
    struct source *gray = luma_of(in, LUMA_OF_CODES);
    source_keep(gray);
    return gray;
}

struct source *equalize(struct source *in, int depth)
{
    struct source *gray = kept_luma(in), *flat;
    int gray_depth = gray == in ? depth : DEPTH_FLOAT;
    if (gray->info.type == SAMPLE_FLOAT) {
        flat = equalize_floats(gray, gray_depth);
    } else {
        float *levels =
            cumulative_levels(tally_integers(gray, visible_gray), gray->info.maxval + 1);
        flat = levels ? apply_table(gray, levels, gray_depth) : NULL;
    }
    if (!flat)
        return apply_curve(in, &(struct curve){ 0 }, depth);
    return gray == in ? flat : with_luma(in, flat, LUMA_OF_CODES, depth);
}

struct tile_job {
    const struct source *gray;
    struct tile_curves tiles;
    double limit;
};

static void count_tile_row(struct byte_tally *tally, const struct tile_job *job, int y, int left,
                           int right)
{
    enum { BATCH = 1024 };
    const struct image_info *info = &job->gray->info;
    float room[BATCH], levels[BATCH];
    uint8_t bins[BATCH];
    for (int x = left; x < right; x += BATCH) {
        const uint8_t *pixels = job->gray->row[y] + x * info->channels * sample_bytes(info->type);
        struct sample_run run =
            select_samples(room, pixels, MIN(right - x, BATCH), info, visible_gray);
        if (info->type != SAMPLE_U8) {
            load_levels(levels, run.first, run.count, info);
            samples()->from_floats(bins, levels, run.count, SAMPLE_U8, UINT8_MAX, UINT8_MAX);
            /* The unknown ones fall in bin 0. */
            tally->counts[0][0] -= samples()->count_outside(levels, run.count, -INFINITY, INFINITY);
            run.first = bins;
        }
        byte_tally_add(tally, run);
    }
}

static int tile_edge(int index, int size, int tiles)
{
    return (int)(((int64_t)index * size + tiles / 2) / tiles);
}

static void make_tile_curve(void *context, int tile)
{
    const struct tile_job *job = context;
    const struct tile_curves *tiles = &job->tiles;
    int width = job->gray->info.width, height = job->gray->info.height;
    int column = tile % tiles->columns, row = tile / tiles->columns, bins = tiles->last_bin + 1;
    struct byte_tally tally = { 0 };
    for (int y = tile_edge(row, height, tiles->rows); y < tile_edge(row + 1, height, tiles->rows);
         y++)
        count_tile_row(&tally, job, y, tile_edge(column, width, tiles->columns),
                       tile_edge(column + 1, width, tiles->columns));

    double counts[UINT8_MAX + 1], total = 0, excess = 0, sum = 0;
    for (int bin = 0; bin < bins; bin++)
        total += counts[bin] = byte_tally_count(&tally, bin);
    double ceiling = job->limit * total / bins;
    for (int bin = 0; bin < bins; bin++)
        excess += MAX(counts[bin] - ceiling, 0);
    for (int bin = 0; bin < TILE_CURVE_LENGTH; bin++) {
        if (bin < bins)
            sum += total > 0 ? (MIN(counts[bin], ceiling) + excess / bins) / total : 1.0 / bins;
        tiles->curves[tile][bin] = (float)MIN(sum, 1);
    }
}

static void make_tile_curves(void *context, size_t begin, size_t end)
{
    for (size_t tile = begin; tile < end; tile++)
        make_tile_curve(context, (int)tile);
}

struct source *equalize_locally(struct source *in, struct tiling tiling, int depth)
{
    struct source *gray = kept_luma(in);
    source_load(gray);
    int width = in->info.width, columns = MIN(tiling.columns, width);
    int rows = MIN(tiling.rows, in->info.height), count = columns * rows;
    struct tile_curves tiles = {
        .columns = columns,
        .rows = rows,
        .last_bin = gray->info.type == SAMPLE_U8 ? gray->info.maxval : UINT8_MAX,
        .curves = frame_alloc(count * sizeof *tiles.curves),
        .run_starts = frame_alloc((columns + 1) * sizeof(int)),
        .across = frame_alloc(width * sizeof(float)),
    };
    for (int column = 1; column <= columns; column++)
        tiles.run_starts[column] = width;
    for (int x = width - 1; x >= 0; x--) {
        double position = tile_position(x, width, columns);
        tiles.run_starts[(int)position] = x;
        tiles.across[x] = (float)(position - (int)position);
    }
    size_t tile_pixels = (size_t)width * in->info.height / count;
    parallel_ranges(count, (1 << 16) / tile_pixels + 1, make_tile_curves,
                    &(struct tile_job){ gray, tiles, tiling.limit });

    struct source *flat = source_new(
        &(struct stage){ .info = with_depth(gray->info, gray == in ? depth : DEPTH_FLOAT),
                         .input = gray,
                         .run = ISA_PICK(blend_curves_band),
                         .state = FRAME_COPY(tiles) });
    return gray == in ? flat : with_luma(in, flat, LUMA_OF_CODES, depth);
}
