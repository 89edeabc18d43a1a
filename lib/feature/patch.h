/* Small square pictures of a point's surroundings, with its size, shape and direction taken out. */
#pragma once

#include "feature/feature_set.h"
#include "feature/padded_plane.h"

enum { MAX_PATCH_SIDE = 64, PATCH_STRIDE = 96 };

/* A patch reaches this many scales either way from its point, as a SIFT descriptor does. */
#define PATCH_REACH 7.5F

/* The ellipse that a patch makes round: its longer axis is `ratio` times the shorter, and lies at
 * `tilt` radians anticlockwise. The point's scale is their geometric mean. */
struct stretch {
    float ratio, tilt;
};

/* A vector may be read from anywhere in the used rows. */
struct patch {
    float rows[MAX_PATCH_SIDE + 1][PATCH_STRIDE];
};

struct patch_layout {
    int side;
    float step; /* between samples, in scales */
    float blur; /* the least that the samples should have, in steps; up to 2 */
};

/* The point's angle becomes the x axis. Unknown samples take the mean of the rest, or 0. */
typedef void cut_patch_fn(struct patch *patch, const struct plane_pyramid *pyramid,
                          const struct feature *point, struct stretch stretch,
                          struct patch_layout layout);
ISA_DECLARE(cut_patch_fn, cut_patch);
