/* Light from far away, by direction. y is up, and the middle of a map lies along -z. */
#pragma once

#include "image/source.h"
#include "scene/light.h"

enum map_layout {
    LAYOUT_LATLONG, /* longitude across, from the zenith down */
    LAYOUT_CUBE,    /* six squares in a row: +x -x +y -y +z -z, each as OpenGL has it */
    LAYOUT_SPHERE,  /* a mirror ball seen from far along +z */
    LAYOUT_CROSS    /* the cube unfolded, four squares by three */
};
extern const char *const map_layout_names[];

/* A layout's shape, in squares across and down. */
void map_cells(enum map_layout layout, int cells[2]);

/* Not of unit length. `place` runs from 0 to 1 across and down one face of the cube. */
void face_direction(int face, const float place[2], float direction[3]);

/* By a picture's shape, or -1. */
int map_layout_of(int width, int height);

/* Between unit directions and (u, v), which run from 0 to 1 across and down the whole picture.
 * map_direction is false where the picture shows none. */
void map_place(enum map_layout layout, const float direction[3], float uv[2]);
bool map_direction(enum map_layout layout, const float uv[2], float direction[3]);

struct environment {
    float color[3];   /* the radiance, or what multiplies the map's */
    struct image map; /* linear float RGB; no pixels where the radiance is constant */
    enum map_layout layout;
    float to_map[3][3]; /* turns a direction in the world to one in the map */
};

/* `layout` -1 goes by the shape. Ends the current frame. */
struct environment environment_load(const char *path, int layout);
struct environment environment_of(struct source *picture, int layout);

/* Towards a unit direction, interpolated. */
void environment_radiance(const struct environment *environment, const float direction[3],
                          float radiance[3]);

/* The nearest ambient light. */
struct ambient environment_ambient(const struct environment *environment);
