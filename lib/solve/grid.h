/* A quadratic energy on a grid of cells, for a field u of one or two components:
 *
 *     E(u) = sum over cells (u'Au - 2 b'u) + sum over adjacent cells p, q of w |u(p) - u(q)|^2
 *
 * A is symmetric and positive semidefinite and w is not negative; both vary from cell to cell.
 * The minimiser solves A u(p) + sum over q of w (u(p) - u(q)) = b. No matrix is ever formed.
 *
 * Each row of a plane holds its even columns and then its odd ones, so that the cells of one
 * chessboard colour, and each of their four neighbours, are runs of whole vectors. Both halves
 * are aligned and end in padding, and rows -1 and `height` exist. All that padding must stay zero,
 * as must the weights that lead out of the grid: see grid_seal_row. */
#pragma once

#include "base/memory.h"

struct grid {
    int width, height;
    size_t half, stride; /* floats in half a row, and in a row */
};

struct grid_system {
    struct grid grid;
    int components;
    float *u[2]; /* the first guess, and then the solution */
    float *a[3]; /* A11, A12, A22; one component has only the first */
    float *b[2];
    float *right, *down; /* w between a cell and the next along x, and along y */
    double constant;     /* added to the energy in a trace */

    struct arena memory;
    struct grid_system *coarser; /* these two are the solvers' own, made on first use */
    float *spare[4][2];
};

static inline float *grid_row(const struct grid *grid, float *plane, int y)
{
    return plane + y * (ptrdiff_t)grid->stride;
}

/* Where a cell lies in a plane. */
static inline ptrdiff_t grid_index(const struct grid *grid, int x, int y)
{
    return y * (ptrdiff_t)grid->stride + (x & 1) * (ptrdiff_t)grid->half + (x >> 1);
}

/* All planes are zero. Keep a system between frames: solving it again allocates nothing. */
struct grid_system grid_system_new(int width, int height, int components);
void grid_system_free(struct grid_system *system);

/* A further plane of zeros, freed with the system. */
float *grid_plane(struct grid_system *system);

/* Row y from and to `width` floats in plain order. grid_simd.h does the same for vectors. */
void grid_put_row(const struct grid *grid, float *plane, int y, const float *values);
void grid_get_row(const struct grid *grid, const float *plane, int y, float *values);

/* After whole vectors were stored in row y: zeroes the padding of all the system's planes there,
 * and the weights that lead out of the grid. */
void grid_seal_row(const struct grid_system *system, int y);

/* The same for the padding of one plane. */
void grid_seal_plane_row(const struct grid *grid, float *plane, int y);

/* Calls `job` for bands of rows on all threads. The bands depend on the grid's size alone. */
void grid_bands(const struct grid *grid, void (*job)(void *context, int begin, int end),
                void *context);

/* The same, adding up in order the two numbers that each job leaves. */
struct grid_sums {
    double first, second;
};
struct grid_sums grid_sum_bands(const struct grid *grid,
                                struct grid_sums (*job)(void *context, int begin, int end),
                                void *context);

/* Red-black over-relaxation of u, solving for a cell's two components together; omega 1 is
 * Gauss-Seidel. The sweeps share one pass over memory. Threads do not change the result. */
void grid_relax(const struct grid_system *system, int sweeps, float omega);
