/* A view of one plane of floats. */
#pragma once

#include "base/common.h"

struct gray_plane {
    float *pixels; /* readable for BUFFER_SLACK bytes past the end */
    int width, height;
    ptrdiff_t stride; /* in floats */
};

/* Bilinear; the border repeats outwards. The plane is at least 2x2. */
static inline float plane_level(const struct gray_plane *plane, float x, float y)
{
    x = x > 0 ? MIN(x, (float)(plane->width - 1)) : 0;
    y = y > 0 ? MIN(y, (float)(plane->height - 1)) : 0;
    int left = MIN((int)x, plane->width - 2), top = MIN((int)y, plane->height - 2);
    const float *above = plane->pixels + top * plane->stride + left, *below = above + plane->stride;
    float upper = above[0] + (x - (float)left) * (above[1] - above[0]);
    float lower = below[0] + (x - (float)left) * (below[1] - below[0]);
    return upper + (y - (float)top) * (lower - upper);
}
