/* Where an environment map is bright, as a density over cells of equal solid angle. Rows are even
 * steps of y from -1, and columns even steps of atan2(z, x) from 0, in the world. */
#pragma once

#include "scene/environment.h"

#include <math.h>

enum { SKY_COLUMNS = 512, SKY_ROWS = 256 };

#define SKY_CELLS_PER_STERADIAN (SKY_ROWS * SKY_COLUMNS / (4 * (float)M_PI))

/* Running sums from 0 to 1. */
struct sky_map {
    float rows[SKY_ROWS + 1], cells[SKY_ROWS][SKY_COLUMNS + 1], slack[2];
};

/* NULL where no direction stands out. Free it when done. */
struct sky_map *sky_map_new(const struct environment *environment);

/* Per steradian. */
static inline float sky_density(const struct sky_map *map, int row, int column)
{
    return (map->rows[row + 1] - map->rows[row]) *
           (map->cells[row][column + 1] - map->cells[row][column]) * SKY_CELLS_PER_STERADIAN;
}
