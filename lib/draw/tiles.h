/* Pictures laid out on a larger one. Their samples are copied as they are. */
#pragma once

#include "image/source.h"

struct tile {
    struct source *picture;
    int x, y; /* where its first pixel goes */
};

/* Tiles must have the depth and channels of `info`. Later ones cover earlier ones, and `ground`
 * (levels, then alpha) shows where there is none. */
struct source *place_tiles(const struct image_info *info, const struct tile *tiles, int count,
                           const float ground[4]);

/* A picture of one colour. */
struct source *plain_ground(const struct image_info *info, const float color[4]);
