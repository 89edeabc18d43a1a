/* Cameras in motion. */
#pragma once

#include "geometry/camera.h"

/* Keys at rising times. A closed path comes back to its first key at the time `period`. */
struct camera_path {
    const struct camera *keys;
    const double *times;
    int count;
    bool closed, smooth;
    double period;
};

/* Straight and steady between keys, or along Catmull-Rom splines, which for the turning are made
 * of spherical interpolations. */
struct camera camera_on_path(const struct camera_path *path, double time);

/* One eye of a pair whose middle is `camera`: `offset` is along its x axis. The axes stay parallel,
 * and the picture shifts so that the depth `converge`, which may be infinite, has no disparity. */
struct camera stereo_eye(const struct camera *camera, double offset, double converge);
