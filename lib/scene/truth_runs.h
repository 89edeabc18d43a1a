/* Private to ground truth: depth and flow along rows of faces. On a face everything is a ratio of
 * terms that are linear in x and y, so the work for each pixel is small and goes in vectors. */
#pragma once

#include "base/isa.h"
#include "scene/surface.h"

/* For rows of the map, from a camera without distortion. Each has one float for a pixel, or two for
 * flow. `measure` is called for what lies on no face, or on one that is seen edge on. */
typedef void truth_rows_fn(const struct source *self, struct span rows,
                           const struct sighting *sighting, bool is_flow,
                           void (*measure)(const struct source *self, int row,
                                           struct span columns));
ISA_DECLARE(truth_rows_fn, truth_rows);
