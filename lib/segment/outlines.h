/* Where regions meet. */
#pragma once

#include "segment/runs.h"

/* A mask of the pixels whose label differs from that to their right or below. */
struct source *boundary_mask(struct source *labels);

/* A corner of the pixel grid: (0, 0) is the top-left corner of the top-left pixel. */
struct corner {
    int32_t x, y;
};

/* Calls `visit` for each closed outline, with the corners at which it turns. Outer ones run
 * anticlockwise as seen, and those of holes clockwise. With `diagonal`, pixels of one label that
 * share only a corner lie in one outline. */
typedef void outline_fn(void *context, int32_t label, const struct corner *corners, size_t count);
void trace_outlines(const struct runs *runs, bool diagonal, outline_fn *visit, void *context);
