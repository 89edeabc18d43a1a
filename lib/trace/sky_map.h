/* Where an environment map is bright, as a density over cells of equal solid angle. Rows are even
 * steps of y from -1, and columns even steps of atan2(z, x) from 0, in the world. */
#pragma once

#include "scene/environment.h"

enum { SKY_COLUMNS = 512, SKY_ROWS = 256 };

/* Running sums from 0 to 1. */
struct sky_map {
    float rows[SKY_ROWS + 1], cells[SKY_ROWS][SKY_COLUMNS + 1];
};

/* NULL where no direction stands out. Free it when done. */
struct sky_map *sky_map_new(const struct environment *environment);

/* The interval of running sums that holds a uniform number, which is stretched to fill it. */
static inline int pick_interval(const float *sums, int count, float *uniform)
{
    int first = 0;
    for (; count > 1; count -= count / 2)
        first += sums[first + count / 2] <= *uniform ? count / 2 : 0;
    float place = (*uniform - sums[first]) / (sums[first + 1] - sums[first]);
    *uniform = place < 0x1.fffffep-1F ? place : 0x1.fffffep-1F;
    return first;
}

/* Per steradian. */
static inline float sky_density(const struct sky_map *map, int row, int column)
{
    return (map->rows[row + 1] - map->rows[row]) *
           (map->cells[row][column + 1] - map->cells[row][column]) *
           (SKY_ROWS * SKY_COLUMNS / 12.566371F);
}
