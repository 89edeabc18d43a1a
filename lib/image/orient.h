/* The eight flips and quarter turns. Flow vectors turn with their picture. */
#pragma once

#include "image/source.h"

/* Three bits: the picture is transposed first, then flipped. */
enum orientation {
    ORIENT_SAME,
    ORIENT_FLIP_X, /* left for right */
    ORIENT_FLIP_Y, /* top for bottom */
    ORIENT_HALF_TURN,
    ORIENT_TRANSPOSE,
    ORIENT_CLOCKWISE,
    ORIENT_ANTICLOCKWISE,
    ORIENT_TRANSVERSE
};

/* The one orientation that does `first` and then `second`. */
enum orientation orientation_then(enum orientation first, enum orientation second);

/* The flip called horizontal (or x, lr) or vertical (or y, tb); else ORIENT_SAME. */
enum orientation flip_by_name(const char *name);

/* All but ORIENT_FLIP_X hold the input whole. */
struct source *orient(struct source *in, enum orientation orientation);
