/* Private to lib/solve: the same energy on ever coarser grids, down to one cell. */
#pragma once

#include "solve/grid.h"

/* Makes or updates the coarser systems' A and w. */
void multigrid_prepare(struct grid_system *system);

/* Relaxes, corrects from the coarser grid, and relaxes. One visit there is a V cycle, two a W. */
void multigrid_cycle(const struct grid_system *system, int visits);

/* Finds u's error from the coarsest grid up. Each coarser grid starts from the solution of the one
 * below, and `improve` gets it with its depth, from 1. */
void multigrid_climb(struct grid_system *system,
                     void (*improve)(struct grid_system *level, int depth));
