/* Keeping the weak pixels that are joined to strong ones, at a bit for each pixel. */
#pragma once

#include "image/source.h"

struct hysteresis {
    int height;
    size_t words;            /* in a row; pixel x is bit x % 64 of word x / 64 */
    uint64_t *strong, *weak; /* no pixel is both */
};

/* All clear, in memory that lasts for the frame. */
struct hysteresis hysteresis_new(int width, int height);

/* Makes strong the weak pixels that are 8-connected to strong ones within these rows.
 * Separate bands may run at once. */
void hysteresis_within(const struct hysteresis *map, struct span rows);

/* After that for every band: joins the bands, and gives the strong pixels as a mask. */
struct source *hysteresis_mask(const struct hysteresis *map, const struct image_info *like,
                               int band_rows);
