/* Clipping to levels 0 and 1 pulls the mean of a noisy level inwards, and a denoiser finds that
 * mean. This takes it back to the level. */
#pragma once

#include "base/common.h"

/* For Gaussian noise of this deviation. It lasts until the frame ends. */
const struct unclipping *unclipping_for(float sigma);

/* NULL changes nothing. */
void unclip(float *levels, size_t count, const struct unclipping *unclipping);
