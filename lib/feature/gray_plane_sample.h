/* Reads a plane between its pixels, a vector of places at a time. */
#pragma once

#include "base/simd.h"
#include "feature/gray_plane.h"

/* The border repeats outwards. */
ALWAYS_INLINE vfloat sample_bilinear(const struct gray_plane *plane, vfloat x, vfloat y)
{
    x = vclamp(x, 0, (float)(plane->width - 1));
    y = vclamp(y, 0, (float)(plane->height - 1));
    vint left = vtruncate(vmin(x, vsplat((float)MAX(plane->width - 2, 0))));
    vint top = vtruncate(vmin(y, vsplat((float)MAX(plane->height - 2, 0))));
    ptrdiff_t down = plane->height > 1 ? plane->stride : 0;
    const float *above[LANES], *below[LANES];
    UNROLLED_FOR (int i = 0; i < LANES; i++) {
        above[i] = plane->pixels + top[i] * plane->stride + left[i];
        below[i] = above[i] + down;
    }
    vfloat a[4], b[4], across = x - vto_float(left);
    vgather_transposed(a, above);
    vgather_transposed(b, below);
    if (plane->width > 1) {
        a[0] += across * (a[1] - a[0]);
        b[0] += across * (b[1] - b[0]);
    }
    return a[0] + (y - vto_float(top)) * (b[0] - a[0]);
}
