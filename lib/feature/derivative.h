/* Derivatives and what is made from them, as floats in levels per pixel. */
#pragma once

#include "filter/gaussian_derivative.h"

enum derivative_op {
    DERIVE_PARTIAL,   /* of the orders given */
    DERIVE_MAGNITUDE, /* of the gradient */
    DERIVE_DIRECTION, /* uphill, in degrees anticlockwise from the right; 0 where flat */
    DERIVE_GRADIENT,  /* two channels, as flow; never per channel */
    DERIVE_LAPLACIAN
};

/* Of luma times alpha, or else of each colour channel, with alpha kept. */
struct source *derive(struct source *picture, enum derivative_op op,
                      const struct derivative *derivative, bool per_channel);
