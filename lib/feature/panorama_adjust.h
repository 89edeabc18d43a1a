/* Private to panoramas: all photos placed at once, so that errors do not add up along a chain. */
#pragma once

#include "feature/overlaps.h"
#include "feature/panorama.h"

/* Sets the matrices of the used photos: homographies onto the reference photo for a plane, and for
 * a cylinder rays in its camera's axes. Returns the mean miss, as a multiple of the tolerance. */
double adjust_photos(struct panorama *panorama, const struct overlaps *overlaps, int reference);
