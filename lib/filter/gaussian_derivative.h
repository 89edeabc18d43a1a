/* Derivatives of a Gaussian blur, in levels per pixel. Sigma 0 gives central differences. */
#pragma once

#include "image/source.h"

enum { MAX_DERIVATIVE_ORDER = 16 };

struct derivative {
    int order_x, order_y;
    double sigma;
    enum edge edge;
    int radius; /* of a narrow kernel; 0 for full accuracy */
};

/* A mix_fn for filter/signed_mixing.h, whose context is a struct derivative.
 * Its cost does not grow with sigma. */
struct source *gaussian_derivative(struct source *in, int depth, const void *context);

int derivative_radius(double sigma, int order);

/* The 2 * radius + 1 weights to correlate with, in memory that lasts for the frame.
 * They are exact for polynomials up to that order. The radius is at least half of the order. */
double *derivative_weights(double sigma, int order, int radius);
