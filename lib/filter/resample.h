/* The separable weighted sum behind blurs, resizing and derivatives.
 * It treats channels alike and cannot skip NaN: wrap it in filter/mixing.h. */
#pragma once

#include "image/source.h"

/* Output i is the sum over inputs j within `radius` of origin + i * step of
 * input[j] * kernel(axis, j - (origin + i * step)). */
struct axis {
    int size; /* of the output */
    double origin, step, radius;
    double (*kernel)(const struct axis *axis, double distance);
    double parameters[2]; /* for the kernel */
    const void *context;  /* likewise; must last for the frame */
    enum edge edge;
    bool unnormalized; /* otherwise each output's weights are scaled to sum to 1 */
};

/* Leaves `size` samples as they are. */
struct axis identity_axis(int size);

/* Correlates with `count` weights, `stride` apart and times `gain`, of which number `origin` lies
 * on the output. They must last for the frame. */
struct axis listed_axis(int size, int count, int origin, const double *values, int stride,
                        double gain, enum edge edge);

/* `depth` is the result's maxval or DEPTH_FLOAT; levels are kept. */
struct source *resample(struct source *in, struct axis x, struct axis y, int depth);

/* The same as a mix_fn, whose context is the two axes. */
struct source *resample_by(struct source *in, int depth, const void *axes);
