/* Private to bundle adjustment: the normal equations, from which the points are eliminated. */
#pragma once

#include "math/skyline.h"
#include "recon/bundle.h"

enum { POSE_TERMS = 6 }; /* a turn and then a shift, both in the camera's axes */

/* What ties a point to a block of unknowns (a pose or a lens): three rows of `size` values, in
 * the axes that make the point's own block the identity. */
struct coupling {
    int block, point, column, size;
    double *values;
};

struct point_system {
    double whiten[3][3]; /* the inverse of its block's Cholesky factor */
    double right[3];     /* whitened */
};

struct free_lens {
    int block; /* or -1 */
    int size, terms[LENS_TERMS];
};

/* Over one view's pose and then its lens's free terms. */
struct view_system {
    double matrix[POSE_TERMS + LENS_TERMS][POSE_TERMS + LENS_TERMS];
    double right[POSE_TERMS + LENS_TERMS];
};

struct bundle_system {
    struct bundle bundle;
    struct buckets by_point, by_view; /* observations */
    int block_count, *block_sizes;
    int *pose_blocks;           /* for each view, or -1 */
    struct free_lens *lenses;   /* for each view */
    struct coupling *couplings; /* point after point, by rising column */
    int *coupling_starts;
    struct buckets by_block; /* couplings */
    double *coupling_values;
    struct point_system *points;
    struct view_system *views;
    struct skyline reduced;
    double damping;
};

struct bundle_system bundle_system_new(const struct bundle *bundle);
void bundle_system_free(struct bundle_system *system);

/* The squared, weighted miss of a point that a step has put behind its camera. */
#define BUNDLE_LOST_MISS 1e8

struct bundle_kernels {
    /* Jobs on a struct bundle_system, in this order; the second and third may be swapped. */
    void (*build_points)(void *system, size_t begin, size_t end);
    void (*build_views)(void *system, size_t begin, size_t end);
    void (*eliminate_points)(void *system, size_t first_block, size_t end);
    /* Of one view's observations. */
    double (*view_loss)(const struct bundle_system *system, int view);
};
ISA_DECLARE(const struct bundle_kernels, bundle_kernels);
