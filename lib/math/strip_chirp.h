/* Bluestein's FFT of eight lines of any length, as a convolution of a length that suits strip_fft.
 */
#pragma once

#include "math/strip_fft.h"

struct strip_chirp {
    int length;
    const struct strip_fft *fft;
    float (*chirp)[2];    /* exp(i pi k^2 / length) */
    float (*spectrum)[2]; /* of that, mirrored; scrambled, and divided by fft->length */
};

/* For the main thread. It lasts as long as the program. */
const struct strip_chirp *strip_chirp_of(int length);

/* In place and in plain order. `strips` are adjacent, with room for chirp->fft->length of them. */
typedef void strip_chirp_fn(const struct strip_chirp *chirp, float *strips,
                            enum fft_direction direction);
ISA_DECLARE(strip_chirp_fn, strip_chirp_run);
