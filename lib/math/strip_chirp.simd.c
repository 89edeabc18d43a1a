#include "math/strip_chirp.h"

#include "base/simd.h"

/* With a `sign` of -1, by their conjugates. */
static void multiply(float *strips, float (*factors)[2], size_t count, float sign)
{
    vfloat quarter = vto_float(LANE_INDEX % 2 * 2 - 1) * sign;
    for (size_t k = 0; k < count; k++) {
        vfloat real = vsplat(factors[k][0]), imaginary = factors[k][1] * quarter;
        UNROLLED_FOR (size_t i = 0; i < STRIP; i += LANES) {
            vfloat v = vload(strips + k * STRIP + i);
            vstore(strips + k * STRIP + i, v * real + SHUFFLE_QUADS(v, v, 1, 0, 3, 2) * imaginary);
        }
    }
}

/* 2 j k = j^2 + k^2 - (k - j)^2. The chirp is even, so conjugating it conjugates its spectrum. */
void PER_ISA(strip_chirp_run)(const struct strip_chirp *chirp, float *strips,
                              enum fft_direction direction)
{
    size_t length = chirp->length, wide = chirp->fft->length;
    float sign = direction == FFT_FORWARD ? -1 : 1;
    multiply(strips, chirp->chirp, length, sign);
    memset(strips + length * STRIP, 0, (wide - length) * STRIP * sizeof *strips);
    PER_ISA(strip_fft_to_scrambled)(chirp->fft, strips, STRIP, FFT_FORWARD);
    multiply(strips, chirp->spectrum, wide, -sign);
    PER_ISA(strip_fft_from_scrambled)(chirp->fft, strips, STRIP, FFT_INVERSE);
    multiply(strips, chirp->chirp, length, sign);
}
