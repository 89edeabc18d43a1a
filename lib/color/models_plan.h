/* Private to models.c and models.simd.c: a conversion as a list of steps on each pixel. */
#pragma once

#include "color/models.h"

enum color_op {
    STEP_AFFINE,
    STEP_CURVE,
    /* Each of these is followed by its inverse. */
    STEP_TO_HSV,
    STEP_FROM_HSV,
    STEP_TO_HSL,
    STEP_FROM_HSL,
    STEP_TO_CMYK,
    STEP_FROM_CMYK,
    STEP_TO_XYY,
    STEP_FROM_XYY,
    STEP_TO_LUV,
    STEP_FROM_LUV,
    STEP_COMPRESS, /* Lab's cube root, on each channel */
    STEP_EXPAND,
    STEP_CLIP,
    STEP_MAP, /* matrix[0] is the weights of luminance */
    STEP_MARK /* matrix[0] is the colour */
};

struct color_step {
    enum color_op op;
    double matrix[3][3], offset[3];
    struct curve_step curve;
};

struct color_plan {
    const float *table; /* of a first curve, for integers */
    bool may_clip;
    int count;
    struct color_step steps[16];
};

ISA_DECLARE(band_fn, color_plan_band);
