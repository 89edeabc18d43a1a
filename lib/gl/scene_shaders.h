/* The GLSL that glrender supplies: what each stage is told, and the default stages. */
#pragma once

#include "gl/program.h"
#include "scene/scene.h"

enum scene_stage {
    STAGE_VERTEX,
    STAGE_CONTROL,
    STAGE_EVALUATION,
    STAGE_GEOMETRY,
    STAGE_FRAGMENT,
    STAGE_COUNT
};
enum { MAX_GL_LIGHTS = 256 };

/* As the shaders' block of lights lays one out. All is in the view's axes. */
struct gl_light {
    float position[3], is_local; /* a distant light's position is the direction towards it */
    float direction[3], exponent;
    float color[3], cos_inner;
    float attenuation[3], cos_outer;
};

/* From each stage's code, or NULL for the default or none. `names` are for messages. */
GLuint scene_program(const struct scene *scene, const char *const code[STAGE_COUNT],
                     const char *const names[STAGE_COUNT]);
