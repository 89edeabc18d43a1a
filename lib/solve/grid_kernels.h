/* Private to lib/solve: the loops over a grid's rows. */
#pragma once

#include "base/isa.h"
#include "solve/grid.h"

struct grid_kernels {
    void (*put_row)(const struct grid *grid, float *row, const float *values);
    void (*get_row)(const struct grid *grid, const float *row, float *values);
    /* Relaxes the even or odd columns of one row. */
    void (*relax)(const struct grid_system *system, int y, int odd, float omega);
};

ISA_DECLARE(const struct grid_kernels, grid_kernels);
