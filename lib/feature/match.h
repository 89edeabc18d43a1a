/* Pairs of features whose descriptors are nearest, and clearly so. */
#pragma once

#include "feature/nearest.h"

struct match_settings {
    double ratio; /* the most that the nearest's distance may be of the second's; 1 allows all */
    bool one_way; /* otherwise each must be the other's nearest */
    bool exact;   /* see find_nearest; otherwise large sets are also packed coarsely */
};

#define MATCH_DEFAULTS \
    {                  \
        .ratio = 0.8   \
    }

struct match {
    uint32_t first, second; /* indices in the two sets */
    float distance, ratio;
};

struct matches {
    struct match *items; /* by rising ratio; the caller frees them */
    size_t count;
};

/* The sets' descriptors must be of one length, above 0. */
struct matches match_features(const struct feature_set *first, const struct feature_set *second,
                              const struct match_settings *settings);

/* The same for two sets that are packed already, and not empty. Distances are left 0. */
struct matches match_packed(const struct packed_descriptors packed[2],
                            const struct match_settings *settings);
