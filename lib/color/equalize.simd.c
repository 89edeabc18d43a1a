#include "color/equalize.h"
#include "base/simd.h"
#include "image/samples.h"

/* The curves of two neighbouring tiles at one height, side by side so that one load gets both. */
struct curve_pair {
    float left, change;
};

static void blend_down(struct curve_pair *restrict pairs, const struct tile_curves *tiles,
                       int column, double position)
{
    int row = (int)position, next = column + 1 < tiles->columns;
    float(*above)[TILE_CURVE_LENGTH] = tiles->curves + row * tiles->columns + column;
    float(*below)[TILE_CURVE_LENGTH] = above + (row + 1 < tiles->rows ? tiles->columns : 0);
    float down = (float)(position - row);
    for (int bin = 0; bin < TILE_CURVE_LENGTH; bin++) {
        float left = above[0][bin] + down * (below[0][bin] - above[0][bin]);
        float right = above[next][bin] + down * (below[next][bin] - above[next][bin]);
        pairs[bin] = (struct curve_pair){ left, right - left };
    }
}

/* Runs on to the end of a vector. */
static void blend_bytes(float *out, const uint8_t *in, struct span run,
                        const struct curve_pair *pairs, const float *across)
{
    for (int x = run.begin; x < run.end; x += LANES) {
        const float *at[LANES];
        vfloat fields[4];
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            at[i] = &pairs[in[x + i]].left;
        vgather_transposed(fields, at);
        vstore(out + x, fields[0] + vload(across + x) * fields[1]);
    }
}

/* Levels between bins are interpolated. */
static void blend_levels(float *levels, size_t step, struct span run,
                         const struct curve_pair *pairs, const struct tile_curves *tiles)
{
    for (int x = run.begin; x < run.end; x++) {
        float level = levels[x * step], across = tiles->across[x];
        if (isnan(level))
            continue;
        float position = CLAMP(level, 0, 1) * (float)tiles->last_bin;
        int bin = (int)position;
        float low = pairs[bin].left + across * pairs[bin].change;
        float high = pairs[bin + 1].left + across * pairs[bin + 1].change;
        levels[x * step] = low + (position - (float)bin) * (high - low);
    }
}

void PER_ISA(blend_curves_band)(const struct source *self, struct span rows)
{
    const struct tile_curves *tiles = self->state;
    const struct image_info *from = &self->input->info;
    size_t count = row_samples(from);
    bool bytes = from->type == SAMPLE_U8 && !from->alpha;
    float *levels = scratch_alloc((count + LANES) * sizeof(float));
    struct curve_pair pairs[TILE_CURVE_LENGTH];
    for (int y = rows.begin; y < rows.end; y++) {
        if (!bytes)
            load_levels(levels, self->input->row[y], count, from);
        for (int column = 0; column < tiles->columns; column++) {
            struct span run = { tiles->run_starts[column], tiles->run_starts[column + 1] };
            blend_down(pairs, tiles, column, tile_position(y, from->height, tiles->rows));
            if (bytes)
                blend_bytes(levels, self->input->row[y], run, pairs, tiles->across);
            else
                blend_levels(levels, from->channels, run, pairs, tiles);
        }
        store_levels(self->row[y], levels, count, &self->info);
    }
}
