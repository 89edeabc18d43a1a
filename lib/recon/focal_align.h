#pragma once

#include "feature/padded_plane.h"

/* The similarity that takes a pixel of `from` to the same point in `to`, which may be a little
 * brighter and more or less blurred. It finds moves of up to about a tenth of the picture. */
void align_refocused(double forward[3][3], const struct plane_pyramid *from,
                     const struct plane_pyramid *to);
