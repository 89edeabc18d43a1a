/* Pictures as a perfect lens would have taken them. */
#pragma once

#include "filter/resize.h"
#include "geometry/camera.h"

/* Shrinks a picture and its camera to `longest` pixels a side at most, and removes the distortion
 * from the picture. The camera keeps its `dist`. */
struct source *as_pinhole(struct source *picture, struct camera *camera, int longest,
                          enum filter shrinking, enum filter warping);
