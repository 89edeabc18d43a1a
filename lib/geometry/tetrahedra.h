/* Delaunay tetrahedra, by Qhull. */
#pragma once

#include "base/common.h"

struct tetrahedron {
    int corners[4];
    int neighbors[4]; /* opposite each corner, or -1 */
};

/* The points must not lie in one plane. The caller frees the result. */
struct tetrahedron *delaunay_tetrahedra(const double (*points)[3], int point_count, int *count);
