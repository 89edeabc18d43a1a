/* Private to lib/solve: the loops over a grid's rows. A field is a plane for each component. */
#pragma once

#include "base/isa.h"
#include "solve/grid.h"

/* M below is the system's matrix, and D its blocks for single cells. */
struct solver_kernels {
    void (*put_row)(const struct grid *grid, float *row, const float *values);
    void (*get_row)(const struct grid *grid, const float *row, float *values);
    /* Relaxes the even or odd columns of one row. */
    void (*relax)(const struct grid_system *system, int y, int odd, float omega);
    /* r = b - Mx, stored in `out`; b and out may be NULL. Returns r.r and x.r. */
    struct grid_sums (*residual)(const struct grid_system *system, int y, float *const *x,
                                 float *const *b, float *const *out);
    /* out = r / D */
    void (*divide)(const struct grid_system *system, int y, float *const *r, float *const *out);
    /* out = keep x out + gain x in, for a whole number of the widest vectors */
    void (*mix)(float *out, float keep, const float *in, float gain, size_t count);
    double (*dot)(const float *a, const float *b, size_t count);

    /* A coarser cell is a block of 2x2. These fill the coarser system's row y: */
    void (*coarsen)(const struct grid_system *fine, int y); /* A and w */
    /* b from the residual, and u with zeros. Just after a sweep one colour's residual is mere
     * rounding, but it cancels the other's, on which a nearly singular system would drift. */
    void (*restrict_residual)(const struct grid_system *fine, int y);
    /* And these carry its u to the finer row y, added in blocks or stored bilinearly: */
    void (*correct)(const struct grid_system *fine, int y, float gain);
    void (*interpolate)(const struct grid_system *fine, int y, float *const *out);
};

ISA_DECLARE(const struct solver_kernels, solver_kernels);
