/* What nearly every file needs: sized types, small arithmetic, and the stated limits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIGHTPIPE_VERSION "0.3.0"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For one source specialised by a constant argument, such as a sample type or a channel count. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("GCC unroll 16") for

enum { MAX_SIDE = 1 << 20, MAX_CHANNELS = 4096, MAX_MESH_ELEMENTS = 1 << 28 };
#define MAX_HELD_SAMPLES ((int64_t)1 << 31)

static inline int divide_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int round_up(int value, int multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* The remainder that is never negative. */
static inline int modulo(int value, int period)
{
    int rest = value % period;
    return rest < 0 ? rest + period : rest;
}
