/* For NAME.simd.c files: small unsigned costs, as bytes and 16-bit words. */
#pragma once

#include "base/simd.h"

typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));

/* The sum of absolute differences in each group of eight bytes. */
ALWAYS_INLINE vu64 vsum_differences(vu8 a, vu8 b)
{
#ifdef X86
    typedef __typeof__(X86(set1_epi8)(0)) native;
    return (vu64)X86(sad_epu8)((native)a, (native)b);
#else
    vint low = (vint)a, high = (vint)b;
    vorder_u8(&low, &high);
    vu16 bytes = (vu16)((vu8)high - (vu8)low);
    vu64 sums = (vu64)((bytes & UINT8_MAX) + (bytes >> 8));
    sums += sums >> 32;
    return (sums + (sums >> 16)) & UINT16_MAX;
#endif
}
