/* Sparse bundle adjustment: cameras and points that best explain where the points were seen. */
#pragma once

#include "geometry/camera.h"

/* LENS_FOCAL scales fx and fy together, and LENS_ASPECT fy alone. Skew never changes. */
enum lens_term {
    LENS_FOCAL,
    LENS_ASPECT,
    LENS_CX,
    LENS_CY,
    LENS_K1,
    LENS_K2,
    LENS_P1,
    LENS_P2,
    LENS_K3,
    LENS_TERMS
};

/* In the order above: log fx, log(fy / fx), cx, cy and the distortion. */
void lens_values(double values[LENS_TERMS], const struct camera *camera);

struct bundle_lens {
    /* How far each term may stray from `expected`, as a standard deviation: 0 holds it as it is,
     * and INFINITY frees it. */
    double slack[LENS_TERMS];
    double expected[LENS_TERMS]; /* as from lens_values; unused where the slack is 0 or infinite */
};

struct pose_prior {
    double center[3], R[3][3];
    double center_weight, turn_weight; /* 1 / standard deviation (of radians); 0 for no prior */
};

struct bundle_view {
    struct camera camera;
    int lens;   /* an index; views that share one must start with the same K and dist */
    bool fixed; /* its pose */
    struct pose_prior prior;
};

struct bundle_point {
    double position[3];
    bool fixed;
};

struct bundle_observation {
    int view, point;
    double pixel[2];
    double weight; /* 1 / its standard deviation in pixels; usually 1 */
};

struct bundle {
    struct bundle_view *views;
    const struct bundle_lens *lenses; /* NULL holds all intrinsics */
    struct bundle_point *points;
    const struct bundle_observation *observations; /* in any order */
    int view_count, lens_count, point_count, observation_count;
    double robust_scale; /* of Cauchy's loss on each weighted miss; 0 for plain squares */
    int max_steps;       /* 0 is 100 */
    double tolerance;    /* stops when a step gains less than this share of the loss; 0 is 1e-9 */
};

/* Improves views and points in place by Levenberg-Marquardt, and returns the sum of losses.
 * Nothing need be fixed. Any thread may call this. */
double bundle_adjust(const struct bundle *bundle);

/* `count` sets of the adjusted bundle's cameras, each as if the sightings had been given random
 * errors of this size, to first order. False if something is not held at all. */
bool bundle_shake(const struct bundle *bundle, double noise, struct camera *shaken, int count);
