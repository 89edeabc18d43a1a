/* Screened Poisson reconstruction: the field that steps from -1/2 inside to 1/2 outside as the
 * normals say, and is held to 0 at the points. Each level is solved once, from coarse to fine. */
#pragma once

#include "base/isa.h"
#include "recon/brick_field.h"

struct poisson {
    struct brick_field field;
    int first[3]; /* the finest cell that is the grid's first point */
};

/* The cloud has normals and `areas` by point, of which 0 leaves it out. The grid's cells are cubes,
 * and its origin is relative to the cloud's. Free the field when done. */
struct poisson poisson_solve(const struct mesh *cloud, const float *areas,
                             const struct iso_grid *grid, double screening);
struct iso_field poisson_field(struct poisson *poisson);

/* The rest is for poisson.simd.c. */

/* The points of one cell, in cells from the first value of a brick. */
struct poisson_sample {
    float at[3], weight;
    float flux[2][3]; /* normals times areas: of points that go on to finer levels, and the rest */
};

struct poisson_pin {
    float fraction[3], weight;
    int corner; /* in a brick with its halo */
};

struct poisson_kernels {
    /* Adds the divergence of the samples' flux of one kind, spread by a cubic B-spline. */
    void (*spread)(float *brick, const struct poisson_sample *samples, size_t count, int kind);
    /* The system's matrix times a brick with its halo. Returns the product of the two. */
    float (*apply)(float *brick, const float *halo, const struct poisson_pin *pins, size_t count);
    /* A step of conjugate gradients. Returns the new residual's squared length. */
    float (*step)(float *values, float *residual, const float *direction, const float *product,
                  float length);
};
ISA_DECLARE(const struct poisson_kernels, poisson_kernels);
