/* Choosing the few levels or colours that stand for an image with the least squared error.
 * Results are levels that the image's depth holds exactly, and last until the frame ends.
 * Clear and unknown pixels do not count. Each function keeps the image whole. */
#pragma once

#include "image/source.h"

enum { MAX_PALETTE = 4096 };

struct levels {
    int count;
    float *values;
};

struct palette {
    int count;
    float (*colors)[4]; /* R, G, B and 0 */
};

/* Up to `count` for each colour channel: the exact optimum of k-means in one dimension. */
struct levels *optimal_levels(struct source *in, int count);

/* Up to `count` for an RGB image, by k-means. An image with no more colours keeps them all. */
struct palette optimal_palette(struct source *in, int count);

/* The colours of an RGB image in order of appearance. False if there are more than `most`. */
bool distinct_colors(struct source *in, int most, struct palette *palette);

/* The palette as levels for a grey image, or NULL if it has other colours. */
struct levels *palette_grays(struct palette *palette, const struct image_info *like);

/* One row of the palette's colours, or of each channel's levels, at the depth of `like`. */
struct source *palette_image(const struct palette *palette, const struct image_info *like);
struct source *levels_image(const struct levels *levels, const struct image_info *like);

/* The nearest level that the image's depth holds. */
float storable_level(const struct image_info *info, double level);
