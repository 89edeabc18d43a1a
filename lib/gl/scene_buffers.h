/* A scene's geometry in vertex buffers and arrays, and its textures. */
#pragma once

#include "base/memory.h"
#include "gl/context.h"
#include "scene/scene.h"

/* A run of indices that shares a material. */
struct gl_part {
    size_t first, count;
    uint32_t triangle; /* any of its own, to find the material by */
    bool has_uvs;
};

/* Attributes 0 to 3 are position, normal, uv and colour. */
struct gl_mesh {
    GLuint array, buffers[5];
    GLenum mode;
    LIST(struct gl_part) parts;
};

struct gl_mesh gl_mesh_new(struct geometry *geometry);
void gl_mesh_free(struct gl_mesh *mesh);

/* Each level as it is, with the first row at v = 0. */
GLuint gl_texture_new(const struct texture *texture);
GLuint gl_sampler_new(const struct layer *layer);
