/* Private to lib/solve: the fill of least total variation for scratches, text and specks. Known
 * pixels are near, so sweeps over a list of the holes alone do what multigrid does over the box. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

enum { THIN_CHANNELS = 4, THIN_GRAIN = 1 << 14 };

struct thin_job {
    float *levels; /* each row holds one channel after another; holes are NaN in all */
    int width, height, channels;
    const float *centres; /* a typical value of each channel */
    float spread, softness, tolerance;
    int rounds; /* at most */
};

/* Returns false, with nothing changed, unless the holes are thin and the channels few. */
bool fill_thin_holes(const struct thin_job *job, bool *converged);

typedef float thin_pixel __attribute__((vector_size(THIN_CHANNELS * sizeof(float))));

/* Pixels in a list: the holes on black squares of a chessboard, those on white ones, the known
 * pixels with a link to a hole, and those that only their gradients need. */
struct thin_cells {
    thin_pixel *values;
    float *links; /* a cell's diffusivity, which is that of its links to the right and down */
    struct thin_sides {
        int32_t right, down, left, up; /* past the border, the cell itself */
    } * sides;
};

struct thin_kernels {
    void (*set_links)(const struct thin_cells *cells, size_t begin, size_t end, float softness);
    /* Returns the sum of the squared residuals that it met. */
    float (*relax)(const struct thin_cells *cells, size_t begin, size_t end, float omega);
};
ISA_DECLARE(const struct thin_kernels, thin_kernels);
