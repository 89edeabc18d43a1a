/* Cameras in motion. */
#pragma once

#include "geometry/camera.h"

/* The keys' frame numbers are their times if they have them; otherwise they are evenly spaced.
 * A closed path takes the mean time between keys to come back to the first. */
struct camera_path {
    const struct camera *keys;
    int count;
    bool closed;
    bool smooth; /* Catmull-Rom splines, which for the turning are made of spherical blends */
};

/* Why a key cannot follow another, or NULL. */
const char *camera_key_fault(const struct camera *key, const struct camera *previous);

/* How many frames the keys span, both ends included. */
long camera_path_frames(const struct camera_path *path);

/* One of `count` cameras at even times from the first key to the last, or to just short of the
 * first again. */
struct camera camera_on_path(const struct camera_path *path, long index, long count);

/* Puts the camera at `eye`. Looking straight along `up`, it has x to its right where it can.
 * False if the target is at the eye. */
bool camera_look_at(struct camera *camera, const double eye[3], const double target[3],
                    const double up[3]);

/* Carries the camera anticlockwise about the unit axis through `center`. */
void camera_orbit(struct camera *camera, const double center[3], const double axis[3],
                  double degrees);

/* One eye of a pair whose middle is `camera`: `offset` is along its x axis. The axes stay parallel,
 * and the picture shifts so that the depth `converge`, which may be infinite, has no disparity. */
struct camera stereo_eye(const struct camera *camera, double offset, double converge);
