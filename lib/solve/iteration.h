/* Private to lib/solve: one iteration of each method. */
#pragma once

#include "solve/solver.h"

struct iteration {
    struct grid_system *system;
    enum solver_method method;
    float omega;
    int done;
    /* Conjugate gradients, from the last step: */
    double alignment, step;
    double square, first_square; /* of the residual, and of that which they started from */
};

struct iteration iteration_begin(struct grid_system *system, const struct solver *solver);

void iterate(struct iteration *state, int count);

/* How many iterations to run between looks at the residual. */
int iteration_stride(const struct iteration *state);

/* The residual's squared length. Conjugate gradients know theirs without measuring. */
double iteration_residual(const struct iteration *state);
