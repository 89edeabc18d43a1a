/* A convolution kernel: a rectangle of weights, and the ways that users give one. */
#pragma once

#include "base/common.h"

enum { MAX_KERNEL_SIDE = 4097 };

struct weights {
    int width, height;
    int origin_x, origin_y; /* the weight that lies on the output pixel */
    double *values;         /* rows from the top */
};

/* These three put the origin at (width / 2, height / 2). Free `values` when done. */
struct weights weights_from_option(const char *text); /* '1 2 1; 2 4 2', or a name */
struct weights weights_from_text_file(const char *path);
struct weights weights_from_image_file(const char *path);

static inline size_t weight_count(const struct weights *weights)
{
    return (size_t)weights->width * (size_t)weights->height;
}

struct weight_sums {
    double positive, negative; /* both are 0 or more */
    double total;              /* exactly 0 if only rounding is left */
};

struct weight_sums weights_sum(const struct weights *weights);
void weights_scale(struct weights *weights, double factor);

/* A half turn, which makes a convolution's kernel into a correlation's. */
void weights_turn(struct weights *weights);
