/* Alpha and unknown values around a linear filter whose weights may be negative or sum to 0.
 *
 * No share of such weights can be divided out. Instead, as far as a neighbour is unknown or
 * transparent, the output pixel's own value stands in for it. So a flat area stays flat up to the
 * rim of a hole, as it does at a mirrored border. Alpha and unknown samples stay as they are. */
#pragma once

#include "filter/mixing.h"

/* The filter keeps the size. `offset` is a level added to the colours, which then get `depth`. */
struct source *mix_signed(struct source *in, double offset, int depth, mix_fn *filter,
                          const void *context);

/* colour * gain + offset, at `depth`, clipped without a warning. Returns `in` if that is all. */
struct source *scale_colors(struct source *in, double gain, double offset, int depth);
