/* Scales of colour for values from 0 to 1. */
#pragma once

#include "base/common.h"

enum colormap {
    COLORMAP_VIRIDIS,
    COLORMAP_TURBO,
    COLORMAP_INFERNO,
    COLORMAP_GRAY,
    COLORMAP_BLUE_RED,
    COLORMAP_TWILIGHT
};
extern const char *const colormap_names[];

/* An odd number, so that the middle of a scale has a step of its own. */
enum { COLORMAP_STEPS = 1021 };

/* Red in the low byte, then green and blue. Entry COLORMAP_STEPS is black, for unknowns. */
const uint32_t *colormap_table(enum colormap colormap);
