/* Private to lib/draw: the pixel work of false_color.c. */
#pragma once

#include "base/isa.h"
#include "draw/false_color.h"

struct coloring {
    enum false_color_style style;
    float low, high;
    float unit; /* the value of a sample of 1 */
    const uint32_t *colormap;
    const uint32_t *by_sample; /* for one integer channel, the colour of each sample; else NULL */
};

struct false_color_kernels {
    /* Its state is a struct coloring. */
    band_fn *color_band;
    /* Packed as in a colormap. Both buffers need room for a vector past their ends. */
    void (*color_values)(uint32_t *colors, const float *values, size_t count,
                         const struct coloring *coloring);
    /* What the scale measures in each pixel, or NaN. `values` has room for all their samples. */
    void (*measure)(float *values, const void *pixels, size_t count, const struct image_info *info,
                    enum false_color_style style, float unit);
    /* Widens [extremes[0], extremes[1]] to take in the known values. */
    void (*widen)(float extremes[2], const float *values, size_t count);
};

ISA_DECLARE(const struct false_color_kernels, false_color_kernels);

/* An open scale is shown from 0, or from -1 if signed, to 1. */
struct coloring coloring_of(const struct false_color *look);
