/* What every filter that mixes pixels does before and after: alpha, light and unknown values.
 *
 *   struct mixing mixing = mix_begin(in, MIX_STORED);
 *   return mix_end(&mixing, some_linear_filter(mixing.input, mixing.depth));
 *
 * Plain integer pictures pass straight through. Others become floats, premultiplied by alpha.
 * Where values may be unknown, each sample becomes a pair (value or 0, 1 if unknown), so that a
 * linear filter never sees NaN and mix_end can divide by the weight that was known. */
#pragma once

#include "image/source.h"

enum mix_flags {
    MIX_STORED = 0,
    MIX_LIGHT = 1,    /* decode an sRGB picture, and encode the result */
    MIX_MOVES = 2,    /* pixels move: a result is unknown if half of its weight was */
    MIX_KEEPS_NAN = 4 /* no pairs: the filter skips NaN itself */
};

struct mixing {
    struct source *input; /* for the filter to read */
    int depth;            /* for the filter to write */

    struct source *original;
    struct image_info result;
    bool light, paired, moves;
    const float *light_table;
};

/* Refuses labels. A mixed mask becomes data, and maxval 1 becomes 255. */
struct mixing mix_begin(struct source *in, int flags);

/* Without MIX_MOVES the size must be unchanged, and just the unknown samples stay unknown. */
struct source *mix_end(const struct mixing *mixing, struct source *filtered);
