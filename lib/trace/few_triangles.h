/* Scattered rays gain nothing from a tree over a few dozen triangles: trying each against a whole
 * packet is several times quicker. Edges are in Pluecker's coordinates, and an edge that two faces
 * share has exactly opposite ones in each, so no ray slips between them. */
#pragma once

#include "base/common.h"

enum { FEW_TRIANGLES = 64 };

struct line_coordinates {
    float direction[4], moment[4];
};

struct few_triangles {
    int count, face_count;
    struct listed_triangle {
        struct line_coordinates edges[3]; /* opposite each corner */
        int32_t body, number, unused[2];
    } items[FEW_TRIANGLES];
    /* A triangle, or it and the next where they make a flat, convex quadrilateral. */
    struct listed_face {
        struct line_coordinates diagonal; /* as the first triangle has it, or zeros */
        float plane[3], offset;
        int32_t first, unused[3];
        struct line_coordinates edges[4];
    } faces[FEW_TRIANGLES];
};

/* There must be room. */
void few_triangles_add(struct few_triangles *few, const float (*positions)[3],
                       const uint32_t (*triangles)[3], size_t count, int body);
