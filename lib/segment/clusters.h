/* K-means over points of any dimension that lie in planes. All lasts until the frame ends. */
#pragma once

#include "segment/features.h"

enum { MAX_DIMENSIONS = MAX_FEATURES + 2 };

struct point_planes {
    int dimensions, count;
    const float *plane[MAX_DIMENSIONS];
};

struct centers {
    int count;
    float *at; /* one after another */
};

/* Up to `most` of the pixels whose entry in `labels` is `label`, or of all if that is NULL. A
 * `position` above 0 adds x and y, times that. */
struct point_planes sample_points(const struct features *features, const uint16_t *labels,
                                  int label, int most, float position);

/* Fewer come back if there are fewer distinct points. `nearest`, if given, gets each point's
 * centre, and `note` the sum of squared distances in each round. */
struct centers find_clusters(const struct point_planes *points, int wanted, int seed,
                             int32_t *nearest, void (*note)(void *context, double error),
                             void *context);

/* Each point's nearest centre and, unless NULL, its squared distance; both to the end of a vector.
 * Returns the sum of those, if they are wanted. */
typedef double nearest_centers_fn(int32_t *nearest, float *squares,
                                  const struct point_planes *points, struct centers centers);
ISA_DECLARE(nearest_centers_fn, nearest_centers);

/* Part of a row of features as points. With `across` and `down`, which hold the scaled x and y of a
 * whole row, they gain their place. */
struct point_planes row_points(const struct features *features, int x, int y, int count,
                               const float *across, const float *down);

/* The two means of the features. The first is the background's: the one with more of the border. */
void two_means(const struct features *features, int seed, float means[2][MAX_FEATURES]);
