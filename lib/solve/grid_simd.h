/* For NAME.simd.c files: between plain order and a grid's rows, 2 x LANES cells at a time. */
#pragma once

#include "base/simd.h"
#include "solve/grid.h"

#define GRID_EVERY_OTHER(quad, first) QUAD_INDICES(2 * (quad) + (first), 0, 2, 4, 6)
#define GRID_IN_TURN(quad, first) QUAD_INDICES((quad) / 2 + (first), 0, LANES, 1, LANES + 1)
#if defined(__clang__) || __GNUC__ >= 12
#define GRID_SHUFFLE(a, b, order, first) __builtin_shufflevector(a, b, EACH_QUAD(order, first))
#else
#define GRID_SHUFFLE(a, b, order, first) __builtin_shuffle(a, b, (vint){ EACH_QUAD(order, first) })
#endif

/* Stores cells x to x + 2 LANES - 1 of a row; x is a multiple of 2 LANES below the width. */
ALWAYS_INLINE void grid_store(float *row, size_t half, size_t x, vfloat first, vfloat second)
{
    vstore(row + x / 2, GRID_SHUFFLE(first, second, GRID_EVERY_OTHER, 0));
    vstore(row + half + x / 2, GRID_SHUFFLE(first, second, GRID_EVERY_OTHER, 1));
}

ALWAYS_INLINE void grid_load(const float *row, size_t half, size_t x, vfloat *first, vfloat *second)
{
    vfloat even = vload(row + x / 2), odd = vload(row + half + x / 2);
    *first = GRID_SHUFFLE(even, odd, GRID_IN_TURN, 0);
    *second = GRID_SHUFFLE(even, odd, GRID_IN_TURN, LANES / 2);
}

/* Half a row: its cells lie from `begin` to before `end`, and their neighbours at these offsets. */
struct grid_run {
    ptrdiff_t begin, end, left, right, down;
};

ALWAYS_INLINE struct grid_run grid_run_of(const struct grid *grid, int y, int odd)
{
    ptrdiff_t begin = grid_index(grid, odd, y), half = (ptrdiff_t)grid->half;
    ptrdiff_t right = odd ? 1 - half : half;
    return (struct grid_run){ begin, begin + (grid->width + 1 - odd) / 2, right - 1, right,
                              (ptrdiff_t)grid->stride };
}
