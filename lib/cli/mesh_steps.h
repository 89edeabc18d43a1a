/* The steps of objxform, which are checked as they are typed and then run in that order. */
#pragma once

#include "geometry/mesh.h"

enum mesh_step {
    STEP_TRANSLATE,
    STEP_ROTATE,
    STEP_QUATERNION,
    STEP_SCALE,
    STEP_MATRIX,
    STEP_MIRROR,
    STEP_UP,
    STEP_CENTER,
    STEP_FIT,
    STEP_FLIP,
    STEP_ORIENT,
    STEP_WELD,
    STEP_SPLIT,
    STEP_SUBDIVIDE,
    STEP_NORMALS,
    STEP_UV,
    STEP_UV_MATRIX,
    STEP_FLIP_V,
    STEP_COLOR,
    STEP_TEXTURE
};

/* `text` is the option's value, or NULL. A bad one is a usage error. */
void mesh_steps_add(enum mesh_step kind, const char *text);

/* Whether any step depends on the crease angle. */
bool mesh_steps_use_crease(void);

/* A `crease_angle` of NAN leaves it to each step. `name` is for messages. */
void mesh_steps_run(struct mesh *mesh, const char *name, double crease_angle);
