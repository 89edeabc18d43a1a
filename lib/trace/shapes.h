/* Where a ray crosses the boundary of an exact shape, in the shape's own space. */
#pragma once

#include "scene/geometry.h"

struct line {
    double origin[3], direction[3];
};

struct crossing {
    double t;    /* infinite if there is none */
    bool inside; /* just before it */
};

/* The first one past `after`. Not for meshes or CSG. */
struct crossing shape_crossing(const struct geometry *shape, const struct line *line, double after);

/* Outwards and unit, at a point on the shape. */
void shape_normal(const struct geometry *shape, const double point[3], double normal[3]);

/* Narrows span[0 .. 1] to the part of the line within a box. False if nothing is left. */
bool clip_to_box(const struct line *line, const float low[3], const float high[3], double span[2]);

/* A thread that has met implicit shapes calls this before its job ends. */
void shapes_release_thread(void);
