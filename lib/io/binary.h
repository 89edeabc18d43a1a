/* Numbers in binary files, in either byte order. */
#pragma once

#include "base/common.h"

#include <string.h>

static inline bool needs_swap(bool big_endian)
{
    return big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* An unsigned integer of `size` bytes. */
static inline uint64_t load_unsigned(const void *from, size_t size, bool big_endian)
{
    const uint8_t *bytes = from;
    uint64_t value = 0;
    UNROLLED_FOR (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * (big_endian ? size - 1 - i : i);
    return value;
}

static inline float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without branches or subnormal arithmetic, so that it vectorises and is never slow. */
static inline float float_of_half(uint16_t half)
{
    uint32_t size = half & 0x7FFFU;
    float normal = float_of_bits((size << 13) + ((size >= 0x7C00 ? 224U : 112U) << 23));
    float value = size < 0x400 ? (float)(int32_t)size * 0x1p-24F : normal;
    return half >> 15 ? -value : value;
}

/* A number of class 'u' (unsigned), 'i' (signed) or 'f' (IEEE 754). */
static inline double load_number(const void *from, char number_class, size_t size, bool big_endian)
{
    union {
        uint64_t bits;
        double real;
    } wide = { size == 4   ? load_unsigned(from, 4, big_endian)
               : size == 1 ? *(const uint8_t *)from
                           : load_unsigned(from, size, big_endian) };
    size_t unused_bits = (64 - 8 * size) % 64;
    if (number_class == 'f')
        return size == 4   ? float_of_bits((uint32_t)wide.bits)
               : size == 8 ? wide.real
                           : float_of_half((uint16_t)wide.bits);
    if (number_class == 'i')
        return (double)((int64_t)(wide.bits << unused_bits) >> unused_bits);
    return (double)wide.bits;
}
