/* Private to ground truth: depth and flow along a run of pixels on one face. Everything there is a
 * ratio of terms that are linear in x, so the work for each pixel is small and goes in vectors. */
#pragma once

#include "base/isa.h"
#include "scene/surface.h"

/* From pixel (x, y) rightwards, for a camera without distortion. `out` has one float for each
 * pixel, or two for flow. False, with nothing written, if the face is seen edge on. */
typedef bool truth_run_fn(float *out, const struct surface *face, int x, int y, int count,
                          bool is_flow);
ISA_DECLARE(truth_run_fn, truth_run);
