/* Removes sampling noise with an edge-avoiding wavelet filter (Dammertz et al. 2010) whose
 * tolerance follows each pixel's variance (Schied et al. 2017). Light is divided by albedo first,
 * so textures stay sharp. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

/* Means over a pixel's samples, taken at the first surface that is no mirror or glass. */
struct pixel_guide {
    float sharp[3]; /* the part of the light that is seen at its source, and has no such noise */
    float albedo[3], normal[3], distance;
};

enum { DENOISE_LEVELS = 5, DENOISE_REACH = (2 << DENOISE_LEVELS) + DENOISE_LEVELS + 2 };

/* In place, on the colours of RGBA pixels. `errors` holds a draw of each pixel's error in
 * brightness. A result depends on pixels within DENOISE_REACH. */
void denoise_render(float (*pixels)[4], const float *errors, const struct pixel_guide *guides,
                    int width, int height);

/* Private to the denoiser. */

enum { NOISY_RED, NOISY_VARIANCE = 3, NOISY_PLANES };
enum {
    GUIDE_ALBEDO,
    GUIDE_NORMAL = 3,
    GUIDE_DISTANCE = 6,
    GUIDE_SLOPE,
    GUIDE_MIXTURE, /* how far its samples disagree about the surface, as at an edge or out of focus
                    */
    GUIDE_PRESENT,
    GUIDE_PLANES
};

/* Planes have margins of zeros on every side, for the widest step. */
struct denoise_pass {
    float *from[NOISY_PLANES], *to[NOISY_PLANES], *guides[GUIDE_PLANES];
    int width, height, step;
    ptrdiff_t stride;
};

typedef void denoise_row_fn(void *pass, int y);
ISA_DECLARE(denoise_row_fn, denoise_row);
