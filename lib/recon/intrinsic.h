/* Splitting a picture's log brightness into log shading and log reflectance. */
#pragma once

#include "base/isa.h"
#include "recon/lit_view.h"
#include "solve/grid.h"

struct intrinsic {
    struct grid_system system; /* its u is the log shading */
    float *inside, *brightness, *chroma[2];
    float *noise;         /* the variance of those logs, which is great where it is dark */
    float *pull, *target; /* a weight on each cell, and that times the value that it asks for */
    bool is_first;        /* there is no shading yet */
};

/* `white` is the brightness of the picture's brighter parts. */
struct intrinsic intrinsic_new(const struct lit_view *view, float white);

/* Adds a pull that moves each cell's reflectance to the nearest common one of its colour: a step
 * down the entropy of all reflectances, seen at this width in log brightness. */
void intrinsic_pull_to_palette(struct intrinsic *split, float width, float weight);

/* Improves the shading under the priors on both and the pulls, which it then clears. */
void intrinsic_improve(struct intrinsic *split, int rounds);

typedef void intrinsic_kernel(void *split, int begin, int end);
ISA_DECLARE(intrinsic_kernel, pose_intrinsic);
