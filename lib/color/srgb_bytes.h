/* For NAME.simd.c files: the sRGB curve for samples with maxval 255. Polynomials are
 * several times as fast as the table and the power, and stay within 0.02 of a level. */
#pragma once

#include "base/simd_bytes.h"

/* For levels from 0 to 1. */
ALWAYS_INLINE vfloat vlight_of_level(vfloat x)
{
    vfloat high = 0.66718986F + x * (-0.30741269F + x * 0.087297348F);
    vfloat curved = 0.00091682529F + x * (0.032747581F + x * (0.51937155F + x * high));
    return vselect(x > 0.04045F, curved, x * (1 / 12.92F));
}

ALWAYS_INLINE vfloat vlight_of_bytes(const uint8_t *from)
{
    return vlight_of_level(vto_float(vload_u8(from)) * (1 / 255.0F));
}

/* Light from 0 to 1 as a level from 0 to `top`, a constant. The curve is nearly a parabola in the
 * fourth root. */
ALWAYS_INLINE vfloat vcode_of_light(vfloat light, float top)
{
    vfloat t = vsqrt(vsqrt(light));
    vfloat high = 1.1227118F * top + t * (-0.33553479F * top + t * (0.081343139F * top));
    vfloat curved = -0.064609968F * top + t * (0.19612431F * top + t * high);
    return vselect(light > 0.0031308F, curved, light * (12.92F * top));
}

/* A byte's value, not yet rounded. */
ALWAYS_INLINE vfloat vlevel_of_light(vfloat light)
{
    return vcode_of_light(vclamp(light, 0, 1), 255);
}

/* Both arrays must be followed by room for a vector. */
ALWAYS_INLINE void srgb_bytes_to_light(float *light, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vstore(light + i, vlight_of_bytes(bytes + i));
}

/* Writes just `count` bytes, but reads up to four vectors past the end of `light`. */
ALWAYS_INLINE void srgb_light_to_bytes(uint8_t *bytes, const float *light, size_t count)
{
    enum { STEP = 4 * LANES };
    for (size_t i = 0; i < count; i += STEP) {
        vfloat levels[4];
        UNROLLED_FOR (size_t k = 0; k < 4; k++)
            levels[k] = vlevel_of_light(vload(light + i + k * LANES));
        vstore_u8_up_to(bytes + i, levels, count - i);
    }
}
