/* One of the small radial fits that cloud_rbf.c blends. */
#pragma once

#include "base/isa.h"
#include "geometry/isosurface.h"

enum { RBF_POINTS = 20, RBF_CENTERS = 2 * RBF_POINTS };

/* Lengths are in cells of the grid. Centres are measured from `middle`, in units of `reach`. */
struct rbf_patch {
    float middle[3], reach;
    float centers[RBF_CENTERS][4]; /* x, y, z and the weight of the distance cubed */
    float linear[4];
};

/* Adds the patch's weight, and its value times that, to each point of a block. */
typedef void rbf_add_fn(const struct rbf_patch *patch, const struct iso_block *block, float *values,
                        float *weights);
ISA_DECLARE(rbf_add_fn, rbf_add);
