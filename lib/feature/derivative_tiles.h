/* Several derivatives of one picture, a tile at a time, for a band function to combine.
 *
 * Narrow derivatives of an integer picture's brightness are computed in the tile, which stays in
 * the cache. Any others are stages of their own, and are copied in. */
#pragma once

#include "base/isa.h"
#include "filter/gaussian_derivative.h"

enum { MAX_TERMS = 4, TILE_WIDTH = 512, TILE_HEIGHT = 32 };

struct derivative_terms {
    /* Given */
    int count, orders[MAX_TERMS][2]; /* in x and y */
    double sigma;
    int radius; /* 0 for full accuracy */
    enum edge edge;
    bool per_channel; /* otherwise of luma times alpha */

    /* Filled in by derivative_stage */
    bool in_tile;
    const float *weights[MAX_TERMS][2]; /* from the centre outwards */
};

/* A stage with its inputs, margin and float info; add `run` and a state that holds the terms.
 * `overlap` is how far its tiles reach outside the band, at most 1. */
struct stage derivative_stage(struct source *picture, struct derivative_terms *terms, int overlap);

struct derivative_tile {
    float *planes[MAX_TERMS]; /* rows may be read for 4 vectors past their end */
    size_t stride;
    int width; /* TILE_WIDTH, or less for several channels */
    float *gray, *columns;
};

/* In scratch memory, for up to `width` + 2 by TILE_HEIGHT + 2 pixels. */
struct derivative_tile derivative_tile_new(const struct source *self,
                                           const struct derivative_terms *terms);

typedef void derivative_tile_fn(const struct derivative_tile *tile, const struct source *self,
                                const struct derivative_terms *terms, struct span columns,
                                struct span rows);
ISA_DECLARE(derivative_tile_fn, derivative_tile_fill);
