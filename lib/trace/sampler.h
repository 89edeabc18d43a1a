/* For NAME.simd.c files: low-discrepancy pairs, after Burley, "Practical Hash-based Owen
 * Scrambling". Each pair is the first two dimensions of Sobol's sequence, scrambled, and visited
 * in an order of its own so that pairs are unrelated. Any aligned run of 2^n indices is
 * stratified, so neighbouring pixels that take neighbouring runs leave blue noise. */
#pragma once

#include "base/simd.h"

typedef uint32_t vbits __attribute__((vector_size(VECTOR_BYTES)));

struct v2 {
    vfloat x, y;
};

#define BELOW_ONE 0x1.fffffep-1F

ALWAYS_INLINE vbits vreverse_bits(vbits x)
{
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    x = (x >> 4 & 0x0F0F0F0F) | (x & 0x0F0F0F0F) << 4;
    x = (x >> 8 & 0x00FF00FF) | (x & 0x00FF00FF) << 8;
    return x >> 16 | x << 16;
}

/* As scramble() in base/random.h. */
ALWAYS_INLINE vbits vscramble(vbits x)
{
    x = (x ^ x >> 16) * 0x85EBCA6BU;
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return x ^ x >> 16;
}

/* Flips each bit by a hash of those below it: Owen's scrambling, on reversed bits. */
ALWAYS_INLINE vbits vscramble_upwards(vbits x, vbits key)
{
    x ^= x * 0x3D20ADEAU;
    x = (x + key) * (key >> 16 | 1);
    x ^= x * 0x05526C56U;
    return x ^ x * 0x53A22864U;
}

ALWAYS_INLINE vfloat vunit_of_bits(vbits x)
{
    return vto_float((vint)(x >> 8)) * 0x1p-24F;
}

/* Point `index` of the sequence that `key` names, given the index with its bits reversed. */
static inline struct v2 sample_pair(vbits reversed_index, vbits key)
{
    key = vscramble(key);
    vbits first = vreverse_bits(vscramble_upwards(reversed_index, key)), second = first;
    second ^= second >> 1 & 0x55555555; /* Sobol's second matrix is Pascal's triangle */
    second ^= second >> 2 & 0x33333333;
    second ^= second >> 4 & 0x0F0F0F0F;
    second ^= second >> 8 & 0x00FF00FF;
    second ^= second >> 16;
    return (
        struct v2){ vunit_of_bits(vreverse_bits(vscramble_upwards(first, key * 0x9E3779B9U + 1))),
                    vunit_of_bits(vreverse_bits(
                        vscramble_upwards(second, (key >> 13 | key << 19) * 0x2C1B3C6DU))) };
}

/* One stratified number. */
static inline vfloat sample_single(vbits reversed_index, vbits key)
{
    key = vscramble(key);
    vbits index = vreverse_bits(vscramble_upwards(reversed_index, key));
    return vunit_of_bits(vreverse_bits(vscramble_upwards(index, key * 0x9E3779B9U + 1)));
}
