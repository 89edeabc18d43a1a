/* For NAME.simd.c files: gathering and storing bytes, on a little-endian machine. */
#pragma once

#include "base/simd.h"

ALWAYS_INLINE int64_t load_eight_bytes(const uint8_t *from)
{
    int64_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* Lane i of words[0] and then of words[1] takes the eight bytes at base + offsets[i]. */
ALWAYS_INLINE void vgather_eight_bytes(vint words[2], const uint8_t *base, const int32_t *offsets)
{
    typedef int64_t vlong __attribute__((vector_size(VECTOR_BYTES)));
#define TWO_LOADS(quad, i)                          \
    load_eight_bytes(base + offsets[(quad) + (i)]), \
        load_eight_bytes(base + offsets[(quad) + (i) + 1])
    vfloat front = (vfloat)(vlong){ EACH_QUAD(TWO_LOADS, 0) };
    vfloat back = (vfloat)(vlong){ EACH_QUAD(TWO_LOADS, 2) };
#undef TWO_LOADS
    words[0] = (vint)SHUFFLE_QUADS(front, back, 0, 2, LANES, LANES + 2);
    words[1] = (vint)SHUFFLE_QUADS(front, back, 1, 3, LANES + 1, LANES + 3);
}

/* One of those eight. */
ALWAYS_INLINE vfloat vbyte_at(const vint words[2], int index)
{
    return vto_float(words[index / 4] >> 8 * (index % 4) & UINT8_MAX);
}

/* As vstore_u8x4, but writes no more than `room` bytes. */
ALWAYS_INLINE void vstore_u8_up_to(uint8_t *to, const vfloat v[4], size_t room)
{
    uint8_t last[4 * LANES];
    vstore_u8x4(room < sizeof last ? last : to, v);
    if (room < sizeof last)
        memcpy(to, last, room);
}
