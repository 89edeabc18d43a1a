/* One layout of an environment map to another. */
#pragma once

#include "image/source.h"
#include "scene/map_layout.h"

struct map_conversion {
    enum map_layout from, to;
    int width, height; /* of the result; 0 keeps about the same detail */
    double degrees[3]; /* the surroundings are turned about x, then y, then z */
    bool stored;       /* mix stored values, not light */
};

/* The size of a layout with this many pixels in a quarter turn. */
void map_size(enum map_layout layout, int quarter, int *width, int *height);

/* Keeps the depth, channels and kind. */
struct source *map_convert(struct source *map, struct map_conversion conversion);

/* Six square pictures, in OpenGL's order, as a cube. They must outlast the frame. */
struct source *cube_of_faces(const struct image faces[6]);
