/* Private to lib/raster: one view of the scene, from a camera, a light or a mirror.
 *
 * Its space is (X - origin) * per_unit, so that floats suit a scene of any size and place. */
#pragma once

#include "scene/scene.h"

/* Of a homogeneous point. On the screen, x = X / W and y = Y / W from the picture's centre, and
 * nearness = N / W, which is linear there. Points with either clip value negative are cut away.
 * There is no far plane. */
enum { ROW_X, ROW_Y, ROW_W, ROW_N, ROW_CLIP, ROW_SECOND_CLIP, ROWS };

struct projection {
    int width, height;
    bool parallel; /* N is minus the depth from the origin; otherwise the origin is the eye */
    bool mirrored;
    double origin[3], per_unit;
    double rows[ROWS][4];
    float unproject[4][4]; /* (x, y, 1, nearness) to a homogeneous point */
    double forward[3];
    double origin_depth; /* from the eye */
    double depths[2];    /* the least and greatest of the scene's bounds, from the origin */
    double focal;        /* pixels for a unit of length, at depth 1 unless parallel */
};

struct bounds {
    double low[3], high[3];
};

#define NO_BOUNDS \
    ((struct bounds){ { INFINITY, INFINITY, INFINITY }, { -INFINITY, -INFINITY, -INFINITY } })

void bounds_add(struct bounds *bounds, const double point[3]);
void bounds_corner(double corner[3], const struct bounds *bounds, int index);
/* Returns half the diagonal. */
double bounds_center(double center[3], const struct bounds *bounds);
/* Never empty, even for a shot of endless planes. */
struct bounds shot_bounds(const struct shot *shot);
struct bounds mesh_bounds(const struct mesh *mesh);

struct projection projection_of(const struct camera *camera, const struct bounds *scene);

/* Moves each point of the picture by a homography on (X, Y, W). */
void projection_warp(struct projection *view, const double homography[3][3]);

/* The view that a mirror in this plane of the world shows, on the same pixels. */
struct projection projection_mirrored(const struct projection *view, const double plane[4]);

/* A point or a plane of the world in the view's space. A plane's normal keeps its length. */
void point_in_view(double out[4], const struct projection *view, const double point[3]);
void plane_in_view(double out[4], const struct projection *view, const double plane[4]);

/* A homogeneous point of the view's space: infinitely far away if the view is parallel. */
void eye_in_view(double eye[4], const struct projection *view);

/* Every row's value at a point of the world. */
void rows_at_point(double out[ROWS], const struct projection *view, const double point[3]);

static inline double dot4(const double a[4], const double b[4])
{
    return dot3(a, b) + a[3] * b[3];
}

/* Of a point of the world over a plane. */
static inline double height_over(const double plane[4], const double point[3])
{
    return dot3(plane, point) + plane[3];
}
