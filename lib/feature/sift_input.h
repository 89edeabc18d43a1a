/* Private to SIFT: the picture as one plane of brightness. */
#pragma once

#include "feature/sift_descriptor.h"
#include "image/source.h"

struct sift_input {
    struct gray_plane plane; /* with unknown pixels filled in smoothly */
    bool *unknown;           /* for each pixel, or NULL if there are none */
    float range;             /* from dark to bright, stray extremes aside */
};

struct gray_plane sift_plane_alloc(int width, int height);

struct sift_input sift_input_load(struct source *picture);
