/* For NAME.simd.c files: products of bytes below 128, four to a lane. */
#pragma once

#include "base/simd_dot.h"

/* Adds each lane's four products to `sums`, which only vtotal_of_bytes can read. A lane's total
 * must stay below 2^15. */
ALWAYS_INLINE vint vadd_byte_products(vint sums, vint a, vint b)
{
#if VECTOR_BYTES > 16
    typedef __typeof__(X86(set1_epi8)(0)) native;
    return (vint)((vu16)sums + (vu16)X86(maddubs_epi16)((native)a, (native)b));
#else
    return (vint)((vu16)sums + ((vu16)a & 0xFF) * ((vu16)b & 0xFF) +
                  ((vu16)a >> 8) * ((vu16)b >> 8));
#endif
}

ALWAYS_INLINE vint vtotal_of_bytes(vint sums)
{
    return vdot_pairs(sums, (vint){ 0 } + 0x10001);
}
