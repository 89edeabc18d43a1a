/* For NAME.simd.c files that filter a picture's brightness in tiles. Rows are whole runs long. */
#pragma once

#include "base/simd.h"
#include "feature/derivative_tiles.h"
#include "feature/gray.h"

enum { VECTORS = 4, RUN = VECTORS * LANES };

/* Zeros follow, so that no stale and perhaps denormal float slows the last vectors. */
static inline void load_gray(float *out, const struct source *picture, int y, int from, int to,
                             enum edge edge)
{
    const struct image_info *info = &picture->info;
    int left = MAX(from, 0), right = MIN(to, info->width), count = to - from;
    int row = edge_index(edge, y, info->height), kept = row < 0 ? 0 : count;
    memset(out + kept, 0, (round_up(count, RUN) - kept) * sizeof *out);
    if (row < 0)
        return;
    size_t pixel_bytes = info->channels * sample_bytes(info->type);
    for (size_t at = right * pixel_bytes; at < MIN(right + TILE_WIDTH, info->width) * pixel_bytes;
         at += 64)
        __builtin_prefetch(picture->row[row] + at, 0, 2); /* for the next tile */
    load_gray_run(out + (left - from), picture, row, left, right);
    for (int x = from == left ? right : from; x < to; x = x + 1 == left ? right : x + 1) {
        int inside = edge_index(edge, x, info->width);
        if (inside >= left && inside < right)
            out[x - from] = out[inside - from];
        else if (inside >= 0)
            load_gray_run(out + (x - from), picture, row, inside, inside + 1);
        else
            out[x - from] = 0;
    }
}

enum symmetry { SMOOTHING, ODD, EVEN };

/* Derivatives weigh differences, so that a flat area gives exactly 0. */
ALWAYS_INLINE void weigh_as(float *restrict out, const float *in, ptrdiff_t step, size_t count,
                            const float *weights, int radius, enum symmetry symmetry)
{
    for (size_t x = 0; x < count; x += RUN, in += RUN) {
        vfloat sums[VECTORS] = { 0 }, twice[VECTORS];
        UNROLLED_FOR (size_t v = 0; v < VECTORS; v++) {
            twice[v] = 2 * vload(in + v * LANES);
            if (symmetry == SMOOTHING)
                sums[v] = weights[0] * vload(in + v * LANES);
        }
        for (int i = 1; i <= radius; i++) {
            UNROLLED_FOR (size_t v = 0; v < VECTORS; v++) {
                vfloat after = vload(in + v * LANES + i * step);
                vfloat before = vload(in + v * LANES - i * step);
                sums[v] += weights[i] * (symmetry == SMOOTHING ? after + before
                                         : symmetry == ODD     ? after - before
                                                               : after + before - twice[v]);
            }
        }
        UNROLLED_FOR (size_t v = 0; v < VECTORS; v++)
            vstore(out + x + v * LANES, sums[v]);
    }
}
