/* Private to lib/solve: whole fields as vectors, on all threads. M is the system's matrix. */
#pragma once

#include "solve/grid.h"

enum spare { SPARE_RESIDUAL, SPARE_DIRECTION, SPARE_PRODUCT, SPARE_STEP };

float *const *spare_field(struct grid_system *system, enum spare which);

/* r = b - Mx, stored in `out`; b and out may be NULL. Returns r.r and x.r. */
struct grid_sums field_residual(const struct grid_system *system, float *const *x, float *const *b,
                                float *const *out);

/* out = r over each cell's own block of M */
void field_divide(const struct grid_system *system, float *const *r, float *const *out);

/* out = keep x out + gain x in. With `in` NULL, out becomes zero. */
void field_mix(const struct grid_system *system, float *const *out, double keep, float *const *in,
               double gain);

/* x.first and x.second; the second may be NULL. */
struct grid_sums field_dots(const struct grid_system *system, float *const *x, float *const *first,
                            float *const *second);

/* The multiple of `direction` that lowers the energy most, where the residual is r. */
double best_step(const struct grid_system *system, float *const *direction, float *const *r);
