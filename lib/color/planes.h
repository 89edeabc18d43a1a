/* For NAME.simd.c files: a run of pixels with each channel apart, so that a formula that mixes
 * channels works on whole vectors. */
#pragma once

#include "base/simd.h"
#include "image/image.h"

enum { PLANE_PIXELS = 256, PLANE_VECTORS = PLANE_PIXELS / LANES, ALPHA_PLANE = 4 };

/* Up to four colours, as levels. Clear it before the first use: formulas run on to the end of a
 * vector. */
struct planes {
    vfloat at[ALPHA_PLANE + 1][PLANE_VECTORS];
    int pixels, vectors;
};

/* Loads the pixels from x on, as many as fit. `table`, if given, has the value for each integer
 * colour sample. */
void PER_ISA(planes_load)(struct planes *planes, const uint8_t *row, int x,
                          const struct image_info *info, const float *table);

void PER_ISA(planes_store)(uint8_t *row, int x, const struct planes *planes,
                           const struct image_info *info);

/* Gives a colour whose luma is `luma` the luma `wanted`, from 0 to 1. It is scaled, and then mixed
 * with as little grey as brings each channel into that range too, so its hue is kept. */
ALWAYS_INLINE void vset_luma(vfloat rgb[3], vfloat luma, vfloat wanted, bool scaled)
{
    const vfloat tiny = vsplat(1e-30F);
    vfloat below = vmax(luma - vmin(vmin(rgb[0], rgb[1]), rgb[2]), tiny);
    vfloat above = vmax(vmax(vmax(rgb[0], rgb[1]), rgb[2]) - luma, tiny);
    vfloat gain = vmin(wanted / vmax(below, scaled ? vabs(luma) : wanted), (1 - wanted) / above);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        rgb[c] = vmin(vsplat(1), vmax(vsplat(0), wanted + (rgb[c] - luma) * gain));
}
