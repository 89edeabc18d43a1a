/* The nesting of the connected regions that thresholds cut from a picture. */
#pragma once

#include "feature/padded_plane.h"

enum { TOP_LEVEL = 255 };

struct region_sums {
    double x, y, xx, xy, yy;
};

/* A 4-connected set of pixels at or below `level`, with at least one on it. */
struct extremal_region {
    int32_t parent; /* a later region, or -1 */
    int32_t level;
    uint32_t area;
    struct region_sums sums;
};

struct component_tree {
    LIST(struct extremal_region) regions;
};

/* Levels 0 and TOP_LEVEL stand for the values `first` and `last`, which may be in either order and
 * must span the plane. Unknown pixels are in no region. Regions under `least_area` are left out. */
struct component_tree component_tree_build(const struct padded_plane *plane, float first,
                                           float last, uint32_t least_area);
