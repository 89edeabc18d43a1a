/* Scale-invariant points: extrema of the difference-of-Gaussians scale space, described. */
#pragma once

#include "feature/feature_set.h"

struct sift_settings {
    double threshold;  /* least response, as a part of the picture's range of brightness */
    double edge_ratio; /* the most that one principal curvature may exceed the other */
    int max_count;     /* 0 keeps all */
    bool coarse;       /* start at the picture's own resolution instead of twice that */
    bool upright;      /* every angle is 0 */
    bool no_descriptors;
};

#define SIFT_DEFAULTS                        \
    {                                        \
        .threshold = 0.014, .edge_ratio = 10 \
    }

/* Strongest first. The caller frees the set. It reads the picture through: call source_keep first
 * to use that again. */
struct feature_set find_sift(struct source *picture, const struct sift_settings *settings);
