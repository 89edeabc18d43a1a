/* Ways to lay all directions out on a picture. y is up, and a latlong's middle lies along -z. */
#pragma once

#include "geometry/camera.h"
#include "image/image.h"

enum map_layout {
    LAYOUT_LATLONG, /* longitude across, from the zenith down */
    LAYOUT_CUBE,    /* six squares in a row: +x -x +y -y +z -z, each as OpenGL has it */
    LAYOUT_SPHERE,  /* a mirror ball seen from far along +z */
    LAYOUT_CROSS    /* the cube unfolded, four squares by three */
};
extern const char *const map_layout_names[];

/* A layout's shape, in squares across and down. */
void map_cells(enum map_layout layout, int cells[2]);

/* The layout that is claimed, or for -1 the one of that shape. Refuses what cannot be. */
enum map_layout map_layout_for(const struct image_info *info, int layout);

/* OpenGL's faces are seen from outside the cube, so each is this camera's picture mirrored. */
struct camera cube_face_camera(int face, const double eye[3], int side);

/* The face of a cube or cross at (u, v), or -1, and the place on it from 0 to 1; and the direction
 * of such a place, not of unit length. */
int cube_face_at(enum map_layout layout, const float uv[2], float place[2]);
void cube_face_direction(int face, const float place[2], float direction[3]);

/* The unit direction at (u, v), which run from 0 to 1 across and down the whole picture. False
 * where the picture shows none. */
bool map_direction(enum map_layout layout, const float uv[2], float direction[3]);

/* The pixels to interpolate for a unit direction. */
struct map_taps {
    int x[4], y[4];
    float weight[4];
};
struct map_taps map_taps(enum map_layout layout, int width, int height, const float direction[3]);
