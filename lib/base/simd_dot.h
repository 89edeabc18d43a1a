/* For NAME.simd.c files: products of 16-bit integers, two to a lane. */
#pragma once

#include "base/simd.h"

/* In each lane, the product of the low halves plus that of the high halves, all signed. */
ALWAYS_INLINE vint vdot_pairs(vint a, vint b)
{
#ifdef X86
    typedef __typeof__(X86(set1_epi8)(0)) native;
    return (vint)X86(madd_epi16)((native)a, (native)b);
#else
    vint low_a = ((a & 0xFFFF) ^ 0x8000) - 0x8000, low_b = ((b & 0xFFFF) ^ 0x8000) - 0x8000;
    return low_a * low_b + (a >> 16) * (b >> 16);
#endif
}
