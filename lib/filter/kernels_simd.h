/* For NAME.simd.c files: filter_weight at a vector of distances. */
#pragma once

#include "base/simd.h"
#include "filter/kernels.h"

ALWAYS_INLINE vfloat vcubic_weight(vfloat t, float b, float c)
{
    vfloat rest = vmax(2 - t, vsplat(0));
    return vselect(t < 1, 1 - b / 3 + t * t * (2 * b + c - 3 + t * (2 - 1.5F * b - c)),
                   rest * rest * (b / 6 * rest + c * (1 - t)));
}

/* The zeros at 1, 2 and 3 are factored out, so they are exact; a fitted polynomial is the rest. */
ALWAYS_INLINE vfloat vlanczos_weight(vfloat t)
{
    vfloat s = vmin(t * t, vsplat(9));
    vfloat rest = 3.08638837e-03F +
                  s * (-1.09654842e-03F +
                       s * (1.80414794e-04F +
                            s * (-1.77719615e-05F + s * (1.05418090e-06F + s * -2.91481928e-08F))));
    return (1 - s) * (4 - s) * (9 - s) * (9 - s) * rest;
}

/* `stretch` is how many input pixels a unit of distance holds, which the area filter needs. */
ALWAYS_INLINE vfloat vfilter_weight(enum filter filter, vfloat distance, vfloat stretch)
{
    vfloat t = vabs(distance);
    switch (filter) {
    case FILTER_LANCZOS:
        return vlanczos_weight(t);
    case FILTER_CATMULL_ROM:
        return vcubic_weight(t, 0, 0.5F);
    case FILTER_MITCHELL:
        return vcubic_weight(t, 1 / 3.0F, 1 / 3.0F);
    case FILTER_GAUSSIAN:
        return vselect(t < 2, vexp2(t * t * (float)(-2 * M_LOG2E)), vsplat(0));
    case FILTER_AREA:
        return vclamp(0.5F + (0.5F - t) * stretch, 0, 1);
    default:
        return vmax(1 - t, vsplat(0));
    }
}
