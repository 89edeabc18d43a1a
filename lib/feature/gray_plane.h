/* A view of one plane of floats. */
#pragma once

#include "base/common.h"

struct gray_plane {
    float *pixels; /* readable for BUFFER_SLACK bytes past the end */
    int width, height;
    ptrdiff_t stride; /* in floats */
};
