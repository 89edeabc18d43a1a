/* Private to the hull files. */
#pragma once

#include "base/isa.h"
#include "recon/hull.h"

enum { COLOR_BITS = 5 }; /* of each channel in a histogram's bin */

/* Samples the views' fields along a run of points, and keeps the `kept` greatest. */
struct hull_run {
    const struct hull_view *const *views;
    int view_count, kept;
    bool is_distance; /* fields are in pixels and become lengths; the least kept is the result */
    float first[3], step; /* the points go along x, from `skipped` steps on */
    int skipped, count;
};

struct volume {
    struct iso_grid grid;
    float *values;
};

/* Total variation denoising by Chambolle and Pock's steps. */
struct smoothing {
    int points[3];
    const float *given;
    float *values, *ahead, *flux[3];
    float weight;
};

struct hull_kernels {
    void (*sample_run)(float *out, const struct hull_run *run);
    void (*raise_flux)(void *smoothing, int layer);
    void (*follow_flux)(void *smoothing, int layer);
};
ISA_DECLARE(const struct hull_kernels, hull_kernels);

/* All the views' fields on a grid. The caller frees the values. */
struct volume hull_sample(const struct hull *hull, const double box[2][3], int cells, int kept);

/* Shrinks a box to the points with values under `level`, and two cells more. */
void fit_box(double box[2][3], const struct volume *volume, float level);

struct mesh photo_hull(struct hull *hull, bool finds_box);
