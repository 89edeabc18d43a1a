/* Features of a picture on a grid of cells, and what detectors do with them. */
#pragma once

#include "learn/octaves.h"

enum { CELL_BORDER = 3, SLIDE_RUN = 8 };
enum { GRADIENT_CELL = 6, GRADIENT_CHANNELS = 32 };

struct cell_map {
    struct sample_grid grid; /* where the cells lie; step_x is positive */
    int channels;            /* a multiple of MAX_LANES */
    float *values;           /* interleaved, with CELL_BORDER cells of zeros on every side */
};

static inline float *map_cell(const struct cell_map *map, int x, int y)
{
    size_t cell = (size_t)(y + CELL_BORDER) * (map->grid.width + 2 * CELL_BORDER) + x + CELL_BORDER;
    return map->values + cell * map->channels;
}

/* The cells themselves are not zeroed. Free `values` with buffer_free. */
static inline struct cell_map cell_map_new(struct sample_grid grid, int channels)
{
    size_t cell = channels * sizeof(float), row = grid.width + 2 * CELL_BORDER;
    size_t cells = row * (grid.height + 2 * CELL_BORDER) + SLIDE_RUN;
    struct cell_map map = { grid, channels, buffer_alloc(cells * cell) };
    memset(map.values, 0, (CELL_BORDER * row + CELL_BORDER) * cell);
    for (int y = 0; y < grid.height; y++)
        memset(map_cell(&map, grid.width, y), 0, cell * 2 * CELL_BORDER);
    memset(map_cell(&map, -CELL_BORDER, grid.height), 0, (CELL_BORDER * row + SLIDE_RUN) * cell);
    return map;
}

struct cell_kernels {
    /* Fills a map with histograms of oriented gradients, contrast and colour. `pixels` has
     * GRADIENT_CELL samples each way for each cell. */
    void (*gradients)(const struct cell_map *map, const struct octaves *picture,
                      const struct sample_grid *pixels);
    /* The mean of the features under each of the bins, or between cells where bins are smaller.
     * Rows of `out` are `stride` floats apart. */
    void (*pool)(float *out, size_t stride, const struct cell_map *map,
                 const struct sample_grid *bins);
    /* The products of columns x rows cells of weights with the windows whose first cells are
     * (x, y) and the SLIDE_RUN - 1 to its right. */
    void (*slide)(float scores[SLIDE_RUN], const struct cell_map *map, int x, int y,
                  const float *weights, int columns, int rows);
};
ISA_DECLARE(const struct cell_kernels, cell_kernels);
