/* For NAME.simd.c files: the sRGB curve for samples with maxval 255. Polynomials are
 * several times as fast as the table and the power, and stay within 0.02 of a level. */
#pragma once

#include "base/simd_bytes.h"

ALWAYS_INLINE vfloat vlight_of_bytes(const uint8_t *from)
{
    vfloat x = vto_float(vload_u8(from)) * (1 / 255.0F);
    vfloat high = 0.76807948F + x * (-0.53382327F + x * (0.31677609F + x * -0.085405426F));
    vfloat curved = 0.00087513616F + x * (0.034400189F + x * (0.49906832F + x * high));
    return vselect(x > 0.04045F, curved, x * (1 / 12.92F));
}

/* Not yet rounded. The curve is nearly a parabola in the fourth root. */
ALWAYS_INLINE vfloat vlevel_of_light(vfloat light)
{
    light = vclamp(light, 0, 1);
    vfloat t = vsqrt(vsqrt(light));
    vfloat high = -144.68387F + t * (71.647619F + t * -16.672062F);
    vfloat curved = -15.678251F + t * (41.691351F + t * (318.69389F + t * high));
    return vselect(light > 0.0031308F, curved, light * (255 * 12.92F));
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
