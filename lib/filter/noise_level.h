/* How much noise a picture holds, from the detail of its plainest blocks. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

struct noise_level {
    float *sigmas; /* in each channel of sparse.h's basis; they last until the frame ends */
    float sigma;   /* their root mean square, which is also that of the picture's own channels */
    float steps;   /* the mean square difference of neighbours, noise included */
    float noise_steps; /* the part of that which is noise */
    float mean;
};

/* `in` has no alpha, and all its rows are loaded. Unknown values are passed over. A picture of
 * fewer than 64 pixels, or one that is nearly all flat or is clean print, has no noise that can be
 * told. */
struct noise_level estimate_noise(const struct source *in);

/* Private: the mean squares of 8x8 blocks in bands of frequency. The low and the middle band each
 * come in two halves, by whether the sum of both frequencies is odd. `count` is a multiple of 4. */
enum { BAND_COARSE, BAND_FINE, BAND_LOW, BAND_MIDDLE = BAND_LOW + 2, BANDS = BAND_MIDDLE + 2 };
typedef void block_powers_fn(float (*powers)[BANDS], const float *blocks, int count);
ISA_DECLARE(block_powers_fn, block_powers);
