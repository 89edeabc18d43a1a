/* A shot's draw calls, into whatever framebuffer is bound. */
#pragma once

#include "gl/scene_buffers.h"
#include "gl/scene_shaders.h"

struct gl_scene {
    const struct scene *scene;
    GLuint program, lights;
    bool tessellates;
    struct gl_mesh *meshes; /* by geometry */
    struct gl_material {
        GLuint texture, sampler; /* 0 without a texture */
    } * materials;
};

/* Warns of what the default fragment shader leaves out, unless `shades_itself`. */
void gl_scene_load(struct gl_scene *gl, struct scene *scene, bool shades_itself);
void gl_scene_free(struct gl_scene *gl);

/* Each pixel's centre sees what lies `offset` pixels right of it and below. */
void gl_scene_draw(const struct gl_scene *gl, const struct shot *shot, const double offset[2]);
