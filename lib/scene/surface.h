/* Private to ground truth: where a pixel's ray meets what a renderer found there, in doubles. */
#pragma once

#include "scene/truth.h"

/* An instance as one shot's camera sees it. Rays are moved into the geometry's own space, so that
 * no vertex is transformed. */
struct instance_view {
    struct camera_rays rays;
    double normal_to_world[3][3];
    double to_next[4][4]; /* the next camera's projection of where a point will be */
};

struct sighting {
    const struct shot *shot;
    const struct hit_map *map;
    const struct instance_view *views;
    bool distorts;
};

/* Lasts for the frame. */
struct sighting sighting_new(const struct shot *shot, const struct hit_map *map);

/* Zero its instance once; a run of pixels on one triangle then shares the work. */
struct surface {
    const struct instance *instance;
    const struct instance_view *view;
    struct pixel_hit hit;
    const struct exact_hit *exact; /* or NULL */
    bool is_face;                  /* a filled triangle */
    int corner_count;
    uint32_t vertices[3];
    double corners[3][3], normal[3]; /* of any length */
    double origin[3], step[3], depth, point[3];
};

/* Meets it with the ray through a place in the undistorted picture; a face, in its whole plane. */
void surface_meet(struct surface *surface, const double pixel[2]);

/* Takes what the map has at a pixel of the whole picture, and meets it. False if that is nothing.
 */
bool surface_at(struct surface *surface, const struct sighting *sighting, int x, int y);

/* The corners' weights at the point, which may lie a little outside. */
void surface_weights(const struct surface *surface, double weights[3]);

/* Unit, in the world and on the side that is seen. NaN where there is none. */
void surface_normal(const struct surface *surface, bool smooth, double normal[3]);

/* Where the point is in the next frame: its place in the undistorted picture, and its depth. */
double surface_next(const struct surface *surface, double pixel[2]);

/* occlusion.c */
bool is_hidden_next(const struct surface *surface, const struct sighting *next);
