/* Resizing: the outer edges of the two images coincide, and filters widen when shrinking. */
#pragma once

#include "filter/kernels.h"
#include "image/source.h"

/* sRGB pictures mix in linear light unless `stored`. Labels and masks always take the nearest
 * pixel. Flow vectors are scaled with their picture. */
struct source *resize(struct source *in, int width, int height, enum filter filter, bool stored);
