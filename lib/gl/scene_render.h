/* Scenes through OpenGL, onto the film. */
#pragma once

#include "gl/scene_draw.h"
#include "scene/film.h"

struct gl_renderer;

/* `paths` are the user's shaders, or NULL. It needs the context, and serves any number of scenes.
 */
struct gl_renderer *gl_renderer_new(const char *const paths[STAGE_COUNT]);
void gl_renderer_begin(struct gl_renderer *renderer, struct scene *scene);
struct source *gl_renderer_picture(struct gl_renderer *renderer, const struct shot *shot,
                                   const struct film *film);
bool gl_renderer_saw_anything(const struct gl_renderer *renderer);
void gl_renderer_end(struct gl_renderer *renderer);
