/* Changing how bright colours are without changing their hue. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

/* Rec. 601 for coded values, and Rec. 709 for light. */
enum luma_weights { LUMA_OF_CODES, LUMA_OF_LIGHT };

/* Grey of the same depth and alpha, from grey or RGB. */
struct source *luma_of(struct source *in, enum luma_weights weights);

/* An RGB image with each pixel's luma taken from `wanted`, whose levels are from 0 to 1. Colours
 * that would leave that range lose saturation instead. */
struct source *with_luma(struct source *in, struct source *wanted, enum luma_weights weights,
                         int depth);

/* Their state is the three weights. */
ISA_DECLARE(band_fn, luma_band);
ISA_DECLARE(band_fn, set_luma_band);
