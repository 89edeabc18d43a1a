/* A camera's pose from known points and where it sees them, some of which may be wrong. */
#pragma once

#include "geometry/camera.h"

struct known_point {
    double position[3], pixel[2];
};

struct resection_settings {
    double threshold; /* in pixels */
    uint64_t seed;
    bool free_focal; /* also finds the focal length, within a factor of 4 of the camera's */
};

/* Sets R and t from the camera's K and dist; the points may lie in a plane. Returns the number of
 * inliers, which the caller judges, or 0 with the camera untouched if there are under 4 or they
 * lie on a line. `is_inlier`, unless NULL, gets a flag for each. Any thread may call this. */
int resect_camera(struct camera *camera, const struct known_point *points, int count,
                  const struct resection_settings *settings, bool *is_inlier);
