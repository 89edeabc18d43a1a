/* Normal maps as users store them. */
#pragma once

#include "recon/lit_view.h"

/* Normals in camera axes for the frame, from a view of three channels that were read as stored.
 * `coded` ones run from 0 to 1 for -1 to 1. Visible normals face the viewer, so the sign of their
 * mean z tells camera axes from y up with z towards the viewer. */
struct image normals_of_map(const struct lit_view *view, bool coded);
