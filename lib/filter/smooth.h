/* Blurs, on stored values. The result has the input's size, depth and alpha. */
#pragma once

#include "filter/resample.h"

enum { MAX_MEDIAN_RADIUS = 100, MAX_BILATERAL_RADIUS = 100, MAX_BOX_RADIUS = 10000 };

struct source *smooth_gaussian(struct source *in, double sigma, enum edge edge);
/* Summed directly, so that a pixel depends on those within `radius` and not on the image's size.
 * A radius of 0 is smooth_gaussian. */
struct source *smooth_gaussian_within(struct source *in, double sigma, int radius, enum edge edge);
struct source *smooth_box(struct source *in, int radius, int repeats, enum edge edge);
struct source *smooth_deriche(struct source *in, double sigma, enum edge edge);

/* Of each channel, over a square. With unknowns left out, an even count takes the lower one. */
struct source *smooth_median(struct source *in, int radius, enum edge edge);

/* Over a disc; range_sigma is in levels, and colours differ by their Euclidean distance. */
struct source *smooth_bilateral(struct source *in, double sigma, double range_sigma, int radius,
                                enum edge edge);

/* The Gaussian alone, for use inside filter/mixing.h or on data with no unknowns. */
struct source *gaussian_filter(struct source *in, double sigma, enum edge edge, int depth);
struct axis gaussian_axis(int size, double sigma, int radius, enum edge edge);
