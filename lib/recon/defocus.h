/* Depth from the blur of each two neighbours in a focal stack.
 *
 * A thin lens spreads a point at depth z into a disc that is aperture x focal length x
 * |1 / z - 1 / focus| pixels wide. So the difference of two frames' variances is linear in 1 / z.
 */
#pragma once

#include "recon/focal_stack.h"

struct lens_settings {
    const double *focus; /* of each frame, rising or falling; NULL if they are just even steps */
    double blur_gain;    /* aperture x focal length in pixels; NaN to estimate it */
};

/* Floats of the frames' size. Parts with no texture are filled in from around them. */
struct defocus {
    struct image places; /* in the stack, counting frames from 0 */
    struct image depth;  /* in the units of the focus; without those, the places again */
    struct image error;  /* about how far the measured place is off, before any filling in */
};

struct defocus depth_from_defocus(const struct focal_stack *stack, struct lens_settings lens,
                                  bool wants_error);
void defocus_free(struct defocus *found);
