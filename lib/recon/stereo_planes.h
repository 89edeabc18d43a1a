/* Private to stereo: gives each pixel the slanted plane that best fits the nearby pixels of its
 * colour, as in PatchMatch stereo (Bleyer, Rhemann and Rother, 2011). A tile's pixels try the same
 * planes, so they share the costs, which also draw them to an earlier answer. */
#pragma once

#include "flow/frame.h"

enum { PLANE_TILE = 16, PLANE_FEATURES = 4 };

/* Disparity is x slope[0] + y slope[1] + level. */
struct pixel_plane {
    float slope[2], level, cost;
};

struct plane_fitting {
    struct flow_level pair;           /* its gains and offsets give levels from 0 to 1 */
    const struct padded_plane *guess; /* dense; the answer replaces it */
    const struct padded_plane *doubt; /* above 0 where the guess is a mere filling */
    float low, high;                  /* of the disparities */
    float *features[2];               /* by view, for each pixel and one more in each row */
    struct pixel_plane *planes;
    int round;
};

struct plane_kernels {
    rows_fn *describe;
    /* Reads the planes of the adjoining tiles. */
    void (*improve)(const struct plane_fitting *job, int left, int top);
};
ISA_DECLARE(const struct plane_kernels, stereo_plane_kernels);

/* Needs the fields up to `high`. */
void fit_disparity_planes(struct plane_fitting job);
