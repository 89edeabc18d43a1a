/* Changes of depth and channels. Each returns its input if there is nothing to change. */
#pragma once

#include "image/source.h"

/* Applies no curve, except that radiance is encoded as sRGB. Labels keep their values.
 * Warns if floats are clipped. */
struct source *convert_depth(struct source *in, int depth);

/* To 1 or 3 colour channels, with or without alpha. Missing alpha is opaque. */
struct source *convert_channels(struct source *in, int colors, bool alpha);

/* Floats of linear light: an sRGB picture is decoded, anything else is taken as it is. */
struct source *convert_to_light(struct source *in);

/* Whether each value times `unit` is known and rounds to an integer from 0 to maxval. */
bool fits_samples(const float *values, size_t count, int unit, int maxval);

/* Says, once in a run, what storing these levels as integers loses. */
void warn_if_clipped(const float *levels, size_t count, int maxval);
