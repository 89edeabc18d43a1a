/* Numbers in binary files, in either byte order. */
#pragma once

#include "base/common.h"

#include <math.h>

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

static inline double half_to_double(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31 ? NAN
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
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
    union {
        uint32_t bits;
        float real;
    } narrow = { (uint32_t)wide.bits };
    size_t unused_bits = (64 - 8 * size) % 64;
    if (number_class == 'f')
        return size == 4 ? narrow.real : size == 8 ? wide.real : half_to_double(wide.bits);
    if (number_class == 'i')
        return (double)((int64_t)(wide.bits << unused_bits) >> unused_bits);
    return (double)wide.bits;
}
