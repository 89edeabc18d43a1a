/* A part of a large image that stands for the whole, for choosing a scale cheaply. */
#pragma once

#include "image/source.h"

/* Whether computing a sample as well as the whole beats holding the whole. */
bool is_worth_sampling(const struct image_info *info);

/* Evenly spaced bands of `in`, one under another. The others are never computed. */
struct source *sample_bands(struct source *in);
