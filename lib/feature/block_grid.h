/* Where each block of one frame has gone in the next, by trying every place nearby. */
#pragma once

#include "feature/template.h"

struct block_settings {
    enum match_score score;
    float limit;           /* the worst score to keep */
    int side, step, reach; /* of a block; between blocks; of the search each way */
};

struct block_move {
    float x, y;          /* the block's centre */
    float dx, dy, score; /* NaN if it is flat, has unknowns, could slide, or misses the limit */
};

/* Centred on the frame. */
struct block_grid {
    int columns, rows, step;
    struct block_move *moves; /* in reading order; lasts for the frame */
};

struct block_grid match_blocks(const struct padded_plane *from, const struct padded_plane *to,
                               const struct block_settings *settings);

/* A flow field in which each pixel has the move of the nearest block. */
struct source *block_flow(const struct block_grid *grid, int width, int height);

/* Sets the whole move and the score of the block whose first pixel is given, if it has any. */
typedef void block_search_fn(struct block_move *move, const struct padded_plane *from,
                             const struct padded_plane *to, int left, int top,
                             const struct block_settings *settings, float *work);
ISA_DECLARE(block_search_fn, search_block);

/* The side of a square of floats that holds a block's search area. `work` holds four, zeroed. */
static inline int block_work_side(const struct block_settings *settings)
{
    return round_up(settings->side + 2 * settings->reach + MAX_LANES, MAX_LANES) | MAX_LANES;
}
