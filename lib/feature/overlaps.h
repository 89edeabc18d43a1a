/* Which photos of a set overlap, and how. */
#pragma once

#include "feature/fit.h"
#include "feature/gray_plane.h"
#include "image/source.h"

enum { MAX_OVERLAP_PAIRS = 250 };

struct overlap {
    int photos[2];
    double matrix[3][3]; /* from the first to the second */
    double tolerance;    /* in pixels */
    size_t inliers, pair_count;
    struct point_pair pairs[MAX_OVERLAP_PAIRS]; /* some of the inliers */
};

struct overlaps {
    LIST(struct overlap) list;
    int *groups; /* for each photo, the lowest index among those that it is connected to */
    size_t best_inliers, best_matches; /* of the nearest miss */
};

/* Places the pairs more exactly by the two photos' levels. If that works for most, the rest go. */
void overlap_sharpen(struct overlap *overlap, const struct gray_plane planes[2]);

/* It ends the frame. */
struct overlaps find_overlaps(const struct image *photos, int count, uint64_t seed);
void overlaps_free(struct overlaps *overlaps);
