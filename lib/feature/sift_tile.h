/* Private to SIFT. An octave is cut into tiles, and each tile builds its own stack of blurs with
 * a margin, so that the scale space stays in the cache and is never held whole. */
#pragma once

#include "feature/sift.h"
#include "feature/sift_descriptor.h"

enum { SIFT_STEPS = 3, SIFT_LEVELS = SIFT_STEPS + 3 }; /* steps in an octave, and blurs for them */
enum { SIFT_DRIFT = 3 }; /* how many pixels an extremum may move as it is refined */
#define SIFT_SIGMA 1.6F  /* of level 0, in the octave's pixels */

enum sift_start {
    START_DOUBLED, /* from the picture, with its pixel (x, y) at (2x, 2y) */
    START_PICTURE,
    START_BLURRED /* from the octave before */
};

struct sift_octave {
    const struct sift_settings *settings;
    enum sift_start start;
    struct gray_plane input, next; /* `next` has no pixels in the last octave */
    int width, height;
    float pixel;     /* its size in the picture's pixels */
    float threshold; /* in levels */
};

struct sift_point {
    struct feature feature;
    uint8_t descriptor[SIFT_LENGTH];
};

struct sift_tile {
    const struct sift_octave *octave;
    int left, top, width, height; /* left and top are even */
    float *levels[SIFT_LEVELS];   /* each at the tile's first pixel */
    ptrdiff_t stride;
    int margins[SIFT_LEVELS];
    LIST(struct sift_point) points;
};

/* Builds the levels, fills its part of the next octave and adds its points. */
typedef void sift_tile_fn(struct sift_tile *tile);
ISA_DECLARE(sift_tile_fn, sift_search_tile);

/* Refines an extremum of levels[level + 1] - levels[level], and adds it if it is stable. */
void sift_consider(struct sift_tile *tile, int x, int y, int level);
