/* A mesh made ready to render. */
#pragma once

#include "geometry/mesh.h"
#include "scene/texture.h"

struct model {
    struct mesh mesh;          /* every corner has a normal, and vertex colours are linear */
    struct texture **textures; /* by material; NULL where there is none. Materials may share one. */
    bool has_textures;
};

struct model model_load(const char *path, double crease_angle);
void model_free(struct model *model);
