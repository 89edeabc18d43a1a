/* Erosion and dilation. What lies beyond the border, and unknown pixels, take no part. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum morph_op { MORPH_ERODE, MORPH_DILATE, MORPH_OPEN, MORPH_CLOSE };
enum morph_shape { MORPH_SQUARE, MORPH_OCTAGON, MORPH_DISC };
enum { MAX_MORPH_RADIUS = 4000 };
enum { LARGEST_EXACT_DISC = 100 }; /* past it, extreme_filter takes a polygon */

/* On each channel. Labels shrink from each other too, and grow only into the background. */
struct source *morph(struct source *in, enum morph_op op, enum morph_shape shape, int radius);

/* The least or greatest of each channel under the shape. An unknown pixel takes its neighbours'. */
struct source *extreme_filter(struct source *in, bool greatest, enum morph_shape shape, int radius);

/* out = the lesser or greater of a and b, for `bytes` of samples, where NaN always loses.
 * `out` may be `a`, even if `b` lies further on in the same buffer. */
typedef void extreme_run_fn(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t bytes,
                            enum sample_type type, bool greatest);
ISA_DECLARE(extreme_run_fn, extreme_run);
