/* Private to the relief files. Each kernel takes a relief_job and a band of rows. */
#pragma once

#include "base/isa.h"
#include "recon/relief.h"

struct relief_job {
    struct relief *relief;
    const struct relief_energy *energy;
    float edge_scale;
};

typedef void relief_kernel(void *job, int begin, int end);

struct relief_kernels {
    relief_kernel *unfold_normals; /* from the turns, which it keeps on the visible side */
    relief_kernel *pose_turns, *pose_heights; /* each fills its system */
};
ISA_DECLARE(const struct relief_kernels, relief_kernels);

void relief_unfold_normals(struct relief *relief);

/* The border repeats outwards. */
static inline float cell(const struct grid *grid, const float *plane, int x, int y)
{
    return plane[grid_index(grid, CLAMP(x, 0, grid->width - 1), CLAMP(y, 0, grid->height - 1))];
}
