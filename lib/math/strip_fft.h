/* FFTs of eight complex lines side by side, in place, for lengths made of 2, 3 and 5.
 *
 * With a line to each pair of lanes, vectors need no reordering, and nor do the values: one side of
 * a transform is left scrambled. That is several times as fast as FFTW on the same layout. */
#pragma once

#include "base/isa.h"
#include "math/fft.h"

enum { STRIP = 16 }; /* floats: one complex value of each line */

struct strip_fft {
    int length, passes, radices[32];
    float (*turns)[2]; /* the cosine and sine of each multiple of a turn / length */
};

/* For the main thread. It lasts as long as the program, and is NULL for any other length. */
const struct strip_fft *strip_fft_of(int length);

/* Where value `index` lies in scrambled order. */
int strip_fft_place(const struct strip_fft *fft, int index);

/* Successive strips are `stride` floats apart. Neither direction divides by the length. */
typedef void strip_fft_fn(const struct strip_fft *fft, float *strips, size_t stride,
                          enum fft_direction direction);
ISA_DECLARE(strip_fft_fn, strip_fft_to_scrambled);
ISA_DECLARE(strip_fft_fn, strip_fft_from_scrambled);
