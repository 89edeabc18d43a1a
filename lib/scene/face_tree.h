/* Triangles in a tree of boxes, for the few queries that CSG makes. */
#pragma once

#include "base/memory.h"

struct face {
    double corners[3][3];
    int part; /* the caller's, as is `triangle` */
    uint32_t triangle;
};

struct face_tree {
    struct face *faces;
    size_t count;
    double (*boxes)[2][3]; /* node n has children 2n + 1 and 2n + 2, which halve its faces */
};

/* Reorders the faces, which must outlast the tree. Free `boxes` when done. */
struct face_tree face_tree_new(struct face *faces, size_t count);

/* Visits at least the faces that touch the box. */
void face_tree_visit(const struct face_tree *tree, const double box[2][3],
                     void (*visit)(void *context, const struct face *face), void *context);

/* Toggles inside[part] for each face that a ray from the point goes through. */
void face_tree_cross(const struct face_tree *tree, const double point[3], bool *inside);

void face_box(const struct face *face, double margin, double box[2][3]);
