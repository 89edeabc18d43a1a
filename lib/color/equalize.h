/* Histogram equalisation of grey, or of the luma of RGB. Transparent pixels are not counted.
 * Results are from 0 to 1, in samples of `depth`. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

/* The darkest level becomes 0, and others their share of the rest. A flat image is unchanged. */
struct source *equalize(struct source *in, int depth);

/* Contrast-limited adaptive equalisation: each tile has its own curve, and a pixel blends the
 * four nearest. No bin keeps more than `limit` times the mean count. Levels are from 0 to 1. */
enum { MAX_TILES = 128 };
struct tiling {
    int columns, rows;
    double limit;
};
struct source *equalize_locally(struct source *in, struct tiling tiling, int depth);

/* The state of blend_curves_band. */
enum { TILE_CURVE_LENGTH = UINT8_MAX + 1 + 16 }; /* its last level is repeated */
struct tile_curves {
    int columns, rows, last_bin;
    float (*curves)[TILE_CURVE_LENGTH]; /* by rows of tiles */
    int *run_starts; /* by column of tiles, and one more: the first x with it on the left */
    float *across;   /* for each x, the weight of the tile on the right */
};
ISA_DECLARE(band_fn, blend_curves_band);

/* Where pixel i of `size` lies among the centres of `tiles` tiles. */
static inline double tile_position(int i, int size, int tiles)
{
    double position = (i + 0.5) * tiles / size - 0.5;
    return CLAMP(position, 0, tiles - 1);
}
