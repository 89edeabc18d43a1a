/* All the segmentations that merging passes through, from small regions up to one. It lasts until
 * the frame ends. */
#pragma once

#include "segment/segment.h"

/* Leaves are regions 0 to leaves.count - 1, and merge i makes region leaves.count + i. */
struct merge {
    int32_t a, b;
    float strength; /* never less than an earlier one's */
};

struct hierarchy {
    struct label_map leaves;
    struct merge *merges; /* leaves.count - 1 of them */
};

struct merge_rule {
    enum segment_by by;
    double sigma;      /* that the features were blurred by */
    double small_area; /* regions of fewer pixels merge more readily */
    double finest;     /* leaves are merged no further than about this strength... */
    int fewest_leaves; /* ...nor to fewer than these */
};

/* The defaults for a picture of this many pixels. */
struct merge_rule merge_rule_for(enum segment_by by, double sigma, double pixels);

struct hierarchy hierarchy_build(const struct features *features, const struct merge_rule *rule);

/* Each leaf's label, from 1, after the first `merges`. */
int32_t *hierarchy_cut(const struct hierarchy *hierarchy, int32_t merges);

/* How many merges have at most this strength. */
int32_t merges_up_to(const struct hierarchy *hierarchy, double strength);

/* Floats: the strength at which each pixel joins those to its right and below, times `scale`. */
struct source *hierarchy_boundaries(const struct hierarchy *hierarchy, float scale);

/* For hierarchy_build: watershed basins, joined while they are too small or alike to matter. */
struct label_map find_leaves(const struct features *features, float *edges,
                             const struct merge_rule *rule);
