/* For NAME.simd.c files: packed RGB bytes into lanes. */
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
