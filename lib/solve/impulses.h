/* Private to lib/solve: impulse noise. `in` is loaded, with no alpha or unknown values. */
#pragma once

#include "solve/restore.h"

/* The minimiser of an energy with a robust data term. */
struct source *fit_robustly(struct source *in, const struct denoising *settings,
                            struct image_info result);

/* Loaded floats in which that fit replaces the outliers alone, so that the other values keep their
 * own noise, to be measured and removed. */
struct source *without_outliers(struct source *in, const struct denoising *settings);
