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
