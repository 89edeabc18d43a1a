/* A user's fragment or compute shader as a filter of frames: see imgshader(1). */
#pragma once

#include "image/source.h"

/* 0, or for the depth -1, keeps what the input has. */
struct shader_result {
    int width, height, depth;
    int channels; /* 1, 3, or 4 with alpha */
};

/* Needs the context, and releases it. */
void image_shader_begin(const char *path, struct shader_result result);

/* Several threads may each run a frame. One's transfers then overlap another's shading, reading and
 * writing. The result lasts until the thread's next call. */
struct source *image_shader_run(struct source *frame, long number);
