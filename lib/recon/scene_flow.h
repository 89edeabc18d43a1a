/* The motion in space of what each pixel shows, from two depth maps and the flow between them. */
#pragma once

#include "recon/depth_map.h"

/* Floats held whole: depth, or without a camera, disparity. */
struct moment {
    struct image map;
    struct camera camera;
};

enum motion_axes {
    MOTION_IN_PIXELS, /* u, v and the change of disparity */
    MOTION_IN_CAMERA, /* the first one's axes */
    MOTION_IN_WORLD
};

/* Three channels. Unknown where the point leaves the picture or is hidden. It loads `flow`. */
struct source *scene_flow(const struct moment *first, const struct moment *second,
                          struct source *flow, enum motion_axes axes);

/* Mid-grey is still, and red, green and blue rise along the axes. A `range` of NaN is set by the
 * first frame with motion. */
struct source *draw_scene_flow(struct source *motion, double *range);
