/* For NAME.simd.c files: the orthonormal cosine transform of 8x8 patches. Each group of four lanes
 * works on a patch of its own, and a patch's coefficients fill 16 vectors. Lane j of vector i has
 * the frequencies i % 8 along x, and i / 8 x 4 + j along y. */
#pragma once

#include "base/simd.h"

enum { PATCHES_AT_ONCE = LANES / 4, PATCH_VECTORS = 16 };

/* Multiplies by the symmetric matrix that gives the odd frequencies. */
ALWAYS_INLINE void cosine8_odd(vfloat out[4], const vfloat v[4])
{
    const float c1 = 0.49039264F, c3 = 0.41573481F, c5 = 0.27778512F, c7 = 0.09754516F;
    out[0] = v[0] * c1 + v[1] * c3 + v[2] * c5 + v[3] * c7;
    out[1] = v[0] * c3 - v[1] * c7 - v[2] * c1 - v[3] * c5;
    out[2] = v[0] * c5 - v[1] * c1 + v[2] * c7 + v[3] * c3;
    out[3] = v[0] * c7 - v[1] * c5 + v[2] * c3 - v[3] * c1;
}

#define COSINE8_2 0.46193977F
#define COSINE8_4 0.35355339F
#define COSINE8_6 0.19134172F

ALWAYS_INLINE void cosine8(vfloat v[8])
{
    vfloat sums[4], differences[4], odd[4];
    UNROLLED_FOR (int i = 0; i < 4; i++) {
        sums[i] = v[i] + v[7 - i];
        differences[i] = v[i] - v[7 - i];
    }
    cosine8_odd(odd, differences);
    vfloat outer = (sums[0] + sums[3]) * COSINE8_4, inner = sums[1] + sums[2];
    vfloat first = sums[0] - sums[3], second = sums[1] - sums[2];
    v[0] = outer + inner * COSINE8_4;
    v[4] = outer - inner * COSINE8_4;
    v[2] = first * COSINE8_2 + second * COSINE8_6;
    v[6] = first * COSINE8_6 - second * COSINE8_2;
    UNROLLED_FOR (int i = 0; i < 4; i++)
        v[2 * i + 1] = odd[i];
}

ALWAYS_INLINE void cosine8_inverse(vfloat v[8])
{
    vfloat differences[4], mean = v[0] * COSINE8_4;
    cosine8_odd(differences, (vfloat[4]){ v[1], v[3], v[5], v[7] });
    vfloat outer = mean + v[4] * COSINE8_4, inner = mean - v[4] * COSINE8_4;
    vfloat first = v[2] * COSINE8_2 + v[6] * COSINE8_6;
    vfloat second = v[2] * COSINE8_6 - v[6] * COSINE8_2;
    vfloat sums[4] = { outer + first, inner + second, inner - second, outer - first };
    UNROLLED_FOR (int i = 0; i < 4; i++) {
        v[i] = sums[i] + differences[i];
        v[7 - i] = sums[i] - differences[i];
    }
}

/* `at` holds the patches' top left corners. */
ALWAYS_INLINE void cosine8_patches(vfloat out[PATCH_VECTORS], const float *const *at, size_t stride)
{
    UNROLLED_FOR (size_t half = 0; half < 2; half++) {
        vfloat v[8];
        UNROLLED_FOR (size_t y = 0; y < 8; y++) {
            const float *quads[PATCHES_AT_ONCE];
            UNROLLED_FOR (int p = 0; p < PATCHES_AT_ONCE; p++)
                quads[p] = at[p] + y * stride + 4 * half;
            v[y] = vload_quads(quads, 1);
        }
        cosine8(v);
        vtranspose_quads(v);
        vtranspose_quads(v + 4);
        UNROLLED_FOR (size_t i = 0; i < 8; i++)
            out[i / 4 * 8 + 4 * half + i % 4] = v[i];
    }
    cosine8(out);
    cosine8(out + 8);
}
