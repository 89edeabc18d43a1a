/* Scattered rays gain nothing from a tree over a few dozen triangles: trying each against a whole
 * packet is three times quicker. Edges are in Pluecker's coordinates, and an edge that two
 * triangles share has exactly opposite ones in each, so no ray slips between them. */
#pragma once

#include "base/common.h"

enum { FEW_TRIANGLES = 64 };

struct few_triangles {
    int count;
    struct listed_triangle {
        float plane[4];    /* a normal, and its product with the corners */
        float edges[3][8]; /* opposite each corner: the direction, then at 4 the moment */
        int32_t body, number, unused[2];
    } items[FEW_TRIANGLES];
};

/* There must be room. */
void few_triangles_add(struct few_triangles *few, const float (*positions)[3],
                       const uint32_t (*triangles)[3], size_t count, int body);
