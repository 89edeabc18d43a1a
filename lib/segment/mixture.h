/* Mixtures of Gaussians, in which each point belongs to its likeliest part. */
#pragma once

#include "segment/clusters.h"

enum { MIXTURE_PARTS = 5 };

struct mixture {
    int count;
    struct gaussian_part {
        float mean[MAX_FEATURES], constant;
        float whitening[MAX_FEATURES * (MAX_FEATURES + 1) / 2]; /* a lower triangle, by rows */
    } parts[MIXTURE_PARTS];
};

/* Fits each part to the points that it holds now, or, if there are none yet, to a k-means cluster.
 */
void mixture_fit(struct mixture *mixture, const struct point_planes *points, int seed);

/* One part, whose cost is `weight` times the squared distance. */
void mixture_set_round(struct mixture *mixture, const float *mean, int dimensions, float weight);

/* Each point's cost, which is minus the logarithm of its likelihood, and its part. Both are filled
 * to the end of a vector. */
typedef void mixture_costs_fn(float *costs, int32_t *parts, const struct mixture *mixture,
                              const struct point_planes *points);
ISA_DECLARE(mixture_costs_fn, mixture_costs);
