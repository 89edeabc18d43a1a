/* Dense descriptor matches at any distance: PatchMatch (Barnes and others, 2009) from coarse to
 * fine, on histograms of gradient directions, after Hu, Song and Li (2016). */
#pragma once

#include "flow/frame.h"

/* A match for every other pixel each way of a pyramid level, so for each pixel of the next. */
struct seed_grid {
    int columns, rows;
    struct seed {
        int dx, dy, cost;
        int zoom; /* how much the patch grows, in steps from -2 to 2 */
    } * seeds;
};

/* The flow at level `finest` + 1 of each pixel whose match at level `finest` is distinct and
 * mutual, and NaN elsewhere. There must be such a level. */
struct flow_field match_patches(const struct flow_frame *first, const struct flow_frame *second,
                                int finest, int rounds, uint64_t seed);

/* The rest is private. A patch is 4x4 cells, and a cell 8 bytes for 3x3 pixels. There is a cell at
 * every pixel, and those of each third column lie together, so a patch's row is one run. */
enum { CELL_BYTES = 8, CELL_SIDE = 3, PATCH_CELLS = 4, PATCH_REACH = 4 };

struct cell_plane {
    const struct padded_plane *picture;
    float gain;
    size_t third; /* bytes in a third of a row */
    uint8_t *bytes;
};

/* The first cell of the patch around a pixel. */
static inline uint8_t *patch_at(const struct cell_plane *cells, unsigned x, unsigned y)
{
    return cells->bytes + ((size_t)y * CELL_SIDE + x % CELL_SIDE) * cells->third +
           (size_t)(x / CELL_SIDE) * CELL_BYTES;
}

struct patch_search {
    const struct cell_plane *from, *to;
    struct seed_grid grid, coarser; /* the coarsest level has none */
    /* By the hash of a patch, a seed of `to` that looks like it: a quicker way than chance to a
     * small object that has gone far. */
    int *lookalikes, lookalike_count;
    int round;
    uint64_t key;
};

struct patch_kernels {
    void (*describe)(const struct cell_plane *cells, struct span rows);
    void (*list_lookalikes)(const struct patch_search *search);
    /* Round 0 starts from the coarser grid. Only these rows of seeds are read or written. */
    void (*improve)(const struct patch_search *search, struct span rows);
    /* A seed's move to a fraction of a pixel. False if it could slide, or matches badly. */
    bool (*settle)(const struct patch_search *search, int column, int row, float move[2]);
};
ISA_DECLARE(const struct patch_kernels, patch_kernels);
