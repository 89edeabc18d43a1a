/* Light from far away, by direction. */
#pragma once

#include "image/source.h"
#include "scene/light.h"
#include "scene/map_layout.h"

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

/* The nearest ambient light. May end the current frame. */
struct ambient environment_ambient(const struct environment *environment);
