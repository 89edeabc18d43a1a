/* What every filter that mixes pixels needs around it: alpha, light and unknown values.
 *
 * Plain integer pictures reach the filter as they are. Others become floats, in linear light if
 * asked, premultiplied by alpha. Floats may be unknown: NaN then spreads through the filter, and
 * the bands that it reaches are taken from a second copy of the filter. That one sees each sample
 * as a pair (value or 0, 1 if unknown), so the weight that was known can be divided out. */
#pragma once

#include "image/source.h"

enum mix_flags {
    MIX_STORED = 0,
    MIX_LIGHT = 1,    /* decode an sRGB picture, and encode the result */
    MIX_MOVES = 2,    /* pixels move: a result is unknown if half of its weight was */
    MIX_KEEPS_NAN = 4 /* the filter skips NaN itself, and need not be linear */
};

/* Builds a filter that treats all channels alike and writes samples of `depth`. */
typedef struct source *mix_fn(struct source *in, int depth, const void *context);

/* What mixing makes of an image. Refuses labels. A mask becomes data, and maxval 1 becomes 255. */
struct image_info mixed_info(const struct source *in);

/* The filter's weights must sum to 1; for others see filter/signed_mixing.h. Without MIX_MOVES
 * the filter must keep the size, and just the unknown samples stay unknown. */
struct source *mix(struct source *in, int flags, mix_fn *filter, const void *context);
