/* Quantiles, and the best few of many. */
#pragma once

#include "base/common.h"

/* The value that has `rank` others below it. Spoils their order. None may be NaN. */
float ranked_value(float *values, int count, int rank);

/* The value that this share of them lie below, 0.5 for the median; 0 if there are none.
 * Spoils their order. None may be NaN. */
double quantile_of(float *values, size_t count, double share);

/* The indices of up to `most` scores above 0, highest first, ties by index. Returns how many. */
int highest_scores(int *indices, int most, const float *scores, int count);
