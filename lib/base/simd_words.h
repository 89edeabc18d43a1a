/* For NAME.simd.c files: small unsigned costs, as bytes and 16-bit words. */
#pragma once

#include "base/simd.h"

typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));

#ifdef X86
typedef __typeof__(X86(set1_epi8)(0)) vnative;
#endif

/* The sum of absolute differences in each group of eight bytes. */
ALWAYS_INLINE vu64 vsum_differences(vu8 a, vu8 b)
{
#ifdef X86
    return (vu64)X86(sad_epu8)((vnative)a, (vnative)b);
#else
    vint low = (vint)a, high = (vint)b;
    vorder_u8(&low, &high);
    vu16 bytes = (vu16)((vu8)high - (vu8)low);
    vu64 sums = (vu64)((bytes & UINT8_MAX) + (bytes >> 8));
    sums += sums >> 32;
    return (sums + (sums >> 16)) & UINT16_MAX;
#endif
}

ALWAYS_INLINE vu8 vload_bytes(const uint8_t *from)
{
    vu8 v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void vstore_bytes(uint8_t *to, vu8 v)
{
    memcpy(to, &v, sizeof v);
}

ALWAYS_INLINE vu8 vsplat_u8(int value)
{
    return (vu8){ 0 } + (uint8_t)value;
}

ALWAYS_INLINE vu8 vselect_u8(vu8 mask, vu8 yes, vu8 no)
{
    return (mask & yes) | (~mask & no);
}

/* Bit i is set where byte i of the mask is. */
ALWAYS_INLINE uint64_t vbyte_mask_bits(vu8 mask)
{
#if VECTOR_BYTES == 64
    return _mm512_movepi8_mask((vnative)mask);
#elif defined(X86)
    return (uint32_t)X86(movemask_epi8)((vnative)mask);
#else
    vu64 sums = ((vu64)mask & 0x8040201008040201) * 0x0101010101010101 >> 56;
    return sums[0] | sums[1] << 8;
#endif
}

ALWAYS_INLINE vu8 vmin_u8(vu8 a, vu8 b)
{
    vint low = (vint)a, high = (vint)b;
    vorder_u8(&low, &high);
    return (vu8)low;
}

/* Both stop at the ends of a byte's range. */
ALWAYS_INLINE vu8 vadd_held(vu8 a, vu8 b)
{
#ifdef X86
    return (vu8)X86(adds_epu8)((vnative)a, (vnative)b);
#else
    return a + vmin_u8(~a, b);
#endif
}

ALWAYS_INLINE vu8 vsubtract_held(vu8 a, vu8 b)
{
#ifdef X86
    return (vu8)X86(subs_epu8)((vnative)a, (vnative)b);
#else
    return a - vmin_u8(a, b);
#endif
}

ALWAYS_INLINE vu8 vdistance_u8(vu8 a, vu8 b)
{
    return vsubtract_held(a, b) | vsubtract_held(b, a);
}

/* The bits that are set in each byte below 16. */
ALWAYS_INLINE vu8 vcount_nibble_bits(vu8 v)
{
#if VECTOR_BYTES > 16
#define BIT_COUNTS(first, unused) 0x02010100, 0x03020201, 0x03020201, 0x04030302
    return (vu8)X86(shuffle_epi8)((vnative)(vint){ EACH_QUAD(BIT_COUNTS, 0) }, (vnative)v);
#undef BIT_COUNTS
#else
    vu16 pairs = (vu16)v - ((vu16)v >> 1 & 0x0505);
    return (vu8)((pairs & 0x0303) + (pairs >> 2 & 0x0303));
#endif
}

/* In each group of 16 lanes, the first or last eight of a and of b in turn. */
ALWAYS_INLINE vu8 vinterleave_bytes(vu8 a, vu8 b, bool last)
{
#ifdef X86
    return (vu8)(last ? X86(unpackhi_epi8)((vnative)a, (vnative)b)
                      : X86(unpacklo_epi8)((vnative)a, (vnative)b));
#else
    vu8 mixed = a;
    UNROLLED_FOR (int i = 0; i < 16; i++)
        mixed[i] = (i % 2 ? b : a)[8 * last + i / 2];
    return mixed;
#endif
}

/* A square of VECTOR_BYTES a side. */
static inline void transpose_bytes(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from,
                                   ptrdiff_t from_stride)
{
    for (int left = 0; left < VECTOR_BYTES; left += 16) {
        vu8 rows[2][16];
        UNROLLED_FOR (int i = 0; i < 16; i++) {
            const float *pieces[VECTOR_BYTES / 16];
            UNROLLED_FOR (int k = 0; k < COUNT(pieces); k++)
                pieces[k] = (const void *)(from + (16 * k + i) * from_stride + left);
            rows[0][i] = (vu8)vload_quads(pieces, 1);
        }
        UNROLLED_FOR (int pass = 0; pass < 4; pass++)
            UNROLLED_FOR (int i = 0; i < 16; i++)
                rows[1 - pass % 2][i] =
                    vinterleave_bytes(rows[pass % 2][i / 2], rows[pass % 2][i / 2 + 8], i % 2);
        UNROLLED_FOR (int i = 0; i < 16; i++)
            vstore_bytes(to + (left + i) * to_stride, rows[0][i]);
    }
}
