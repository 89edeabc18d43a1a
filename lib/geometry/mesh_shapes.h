/* Primitives as meshes, with exact normals and texture coordinates, wound anticlockwise from
 * outside. The solids are watertight. Each is centred on the origin, about the y axis:
 *
 *   plane, disk             y = 0, facing up; from -1 to 1 in x and z
 *   sphere, icosphere       radius 1
 *   box                     from -1 to 1
 *   cylinder, cone          radius 1, y from -1 to 1, capped; the cone's tip is on top
 *   torus                   a ring of radius 1 with a tube of radius `tube` */
#pragma once

#include "geometry/mesh.h"

enum primitive {
    PRIMITIVE_PLANE,
    PRIMITIVE_SPHERE,
    PRIMITIVE_BOX,
    PRIMITIVE_CYLINDER,
    PRIMITIVE_CONE,
    PRIMITIVE_TORUS,
    PRIMITIVE_DISK,
    PRIMITIVE_ICOSPHERE
};
#define PRIMITIVE_NAMES "plane", "sphere", "box", "cylinder", "cone", "torus", "disk", "icosphere"

/* 0 asks for the default. */
struct primitive_settings {
    int segments; /* around the axis (64), or along each edge of a plane or box (1) */
    double tube;  /* 0.25 */
};

struct mesh primitive_mesh(enum primitive primitive, struct primitive_settings settings);
