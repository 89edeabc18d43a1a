/* Levenberg-Marquardt for dense or sparse problems, with derivatives by differences.
 * Scale the parameters so that a change of 1e-7 is small but not lost. */
#pragma once

#include "base/common.h"

enum { MAX_BLOCK_PARAMETERS = 24 };

/* Observations that depend on the same few parameters. */
struct residual_block {
    size_t observations;
    int parameter_count;
    int parameters[MAX_BLOCK_PARAMETERS]; /* their indices, all different */
};

struct least_squares {
    int parameter_count, block_count;
    const struct residual_block *blocks;
    int dimensions; /* residuals in each observation */
    void (*residuals)(void *context, int block, const double *parameters, double *out);
    void *context;
    double robust_scale; /* of Cauchy's loss on each observation's length; 0 for plain squares */
    int max_steps;
};

/* Improves the parameters in place, and returns the final sum of losses. */
double minimize_squares(const struct least_squares *problem, double *parameters);
