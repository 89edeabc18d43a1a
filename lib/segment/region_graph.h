/* Regions, the borders between them, and what it costs to merge across one. */
#pragma once

#include "segment/hierarchy.h"
#include "segment/pair_index.h"

enum { HISTOGRAM_BINS = 32 };

struct border {
    int32_t ends[2];
    float length, edge_sum, step_sum; /* of edge strength, and of the difference between leaves */
};

struct region_graph {
    struct merge_rule rule;
    int channels;
    size_t size;    /* floats for each region */
    float *regions; /* area, then means: the features, edge strength, and any histograms */
    LIST(struct border) borders;
    struct pair_index index; /* numbers the borders by their ends, the lower first */
};

struct region_graph region_graph_new(const struct features *features, const float *edges,
                                     const struct label_map *leaves, const struct merge_rule *rule);
void region_graph_free(struct region_graph *graph);

static inline float *region_of(const struct region_graph *graph, int32_t index)
{
    return graph->regions + index * graph->size;
}

float border_cost(const struct region_graph *graph, const struct border *border);

/* Adds the second region's pixels to the first's. */
void pool_regions(const struct region_graph *graph, int32_t kept, int32_t lost);

/* The chi-squared distance, from 0 to 1, of histograms that each sum to 1. */
typedef float histogram_distance_fn(const float *a, const float *b);
ISA_DECLARE(histogram_distance_fn, histogram_distance);
