/* For NAME.simd.c files: stored samples into lanes and back. */
#pragma once

#include "base/simd.h"

/* Lane i gets the three bytes of pixel i, red lowest; its top byte means nothing.
 * Reads 4 bytes past the last pixel. */
ALWAYS_INLINE vint vload_rgb_bytes(const uint8_t *from)
{
#if VECTOR_BYTES > 16
    typedef __typeof__(X86(set1_epi8)(0)) native;
    const float *quads[LANES / 4];
    UNROLLED_FOR (size_t i = 0; i < LANES / 4; i++)
        quads[i] = (const void *)(from + 12 * i);
    vint order = LANE_INDEX % 4 * 0x030303 + 0x020100;
    return (vint)X86(shuffle_epi8)((native)vload_quads(quads, 1), (native)order);
#else
    int32_t words[LANES];
    UNROLLED_FOR (size_t i = 0; i < LANES; i++)
        memcpy(&words[i], from + 3 * i, sizeof *words);
    return (vint){ words[0], words[1], words[2], words[3] };
#endif
}

/* The reverse: the pixels fill the first three quarters of the result. */
ALWAYS_INLINE vint vpack_rgb_bytes(vint pixels)
{
#if VECTOR_BYTES > 16
    typedef __typeof__(X86(set1_epi8)(0)) native;
#define PACKED_QUAD(first, unused) 0x04020100, 0x09080605, 0x0E0D0C0A, 0
    native quads = X86(shuffle_epi8)((native)pixels, (native)(vint){ EACH_QUAD(PACKED_QUAD, 0) });
#undef PACKED_QUAD
    native order = (native)(LANE_INDEX + LANE_INDEX / 3);
#if VECTOR_BYTES == 64
    return (vint)_mm512_permutexvar_epi32(order, quads);
#else
    return (vint)_mm256_permutevar8x32_epi32(quads, order);
#endif
#else
    typedef uint64_t vpair __attribute__((vector_size(VECTOR_BYTES)));
    vpair pairs = ((vpair)pixels & 0xFFFFFF) | ((vpair)pixels >> 8 & 0xFFFFFF000000);
    return (vint)(vpair){ pairs[0] | pairs[1] << 48, pairs[1] >> 16 };
#endif
}

struct sample_divisor {
    float value, inverse, inverse_rest;
};

ALWAYS_INLINE struct sample_divisor sample_divisor_of(int value)
{
    float inverse = (float)(1.0 / value);
    return (struct sample_divisor){ (float)value, inverse, (float)(1.0 / value - inverse) };
}

/* With a fused multiply-add, the inverse in two parts rounds as a division does. */
ALWAYS_INLINE vfloat vdivide_samples(vfloat v, struct sample_divisor by)
{
#if VECTOR_BYTES > 16
    return X86(fmadd_ps)(v, vsplat(by.inverse), v * by.inverse_rest);
#else
    return v / by.value;
#endif
}
