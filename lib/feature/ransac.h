/* Private to fitting: random samples, each improved locally if it does well. */
#pragma once

#include "feature/fit_models.h"

struct pair_list {
    struct point_pair *items;
    size_t count;
};

struct search {
    struct pair_list pairs;  /* in random order, so that the first few stand for all */
    const uint32_t *by_rank; /* their places, the likeliest first; or NULL */
    double threshold;
    uint64_t key;
    const double *shunned; /* if not NULL, poses that move about this way are passed over */

    struct model best;
    double score; /* each inlier adds up to 1 */
    size_t inliers;
    double sample_score; /* the best before improvement */
};

/* Samples until a better model is unlikely. */
void search_samples(struct search *search, enum model_kind kind, int max_samples);

void search_offer(struct search *search, const struct model *model);

/* Refines the best model on all its inliers, weighted by the noise that they show. */
void search_polish(struct search *search);

/* The pairs within the threshold, or else the others. The caller frees them. */
struct pair_list select_pairs(struct pair_list pairs, const struct model *model, double threshold,
                              bool inside);

static inline uint32_t random_below(uint32_t bits, size_t limit)
{
    return (uint32_t)((uint64_t)bits * limit >> 32);
}
