/* Weighted sums with any kernel, by whichever route is cheapest. */
#pragma once

#include "filter/weights.h"
#include "image/source.h"

enum route { ROUTE_AUTO, ROUTE_SEPARABLE, ROUTE_DIRECT, ROUTE_FOURIER };
extern const char *const route_names[];

/* out(x, y) = offset + the sum of weight(i, j) * in(x + i - origin_x, y + j - origin_y) */
struct correlation {
    struct weights weights; /* must last for the frame */
    double offset;          /* a level */
    enum edge edge;
    enum route route; /* ROUTE_SEPARABLE only if weights_are_separable */
};

/* Whether the weights are a column times a row. */
bool weights_are_separable(const struct weights *weights);

/* A kernel with no negative weight is a blur, and treats alpha and unknowns as filter/mixing.h
 * does. Any other follows filter/signed_mixing.h. Integer results are clipped. */
struct source *correlate(struct source *in, const struct correlation *correlation, int depth);
