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
    int32_t count;  /* of regions, before any merge */
    size_t size;    /* floats for each region */
    float *regions; /* area, then means: the features, edge strength, and any histograms */
    LIST(struct border) borders;
    struct pair_index index; /* numbers the borders by their ends, the lower first */
};

struct region_graph region_graph_new(const struct features *features, const float *edges,
                                     const struct label_map *leaves, const struct merge_rule *rule);
/* Of a graph with no merges yet. `regions` is room for as many floats as it has. */
struct region_graph region_graph_copy(const struct region_graph *graph, float *regions);
void region_graph_free(struct region_graph *graph);

static inline float *region_of(const struct region_graph *graph, int32_t index)
{
    return graph->regions + index * graph->size;
}

float border_cost(const struct region_graph *graph, const struct border *border);

/* Adds the second region's pixels to the first's. */
void pool_regions(const struct region_graph *graph, int32_t kept, int32_t lost);

/* An order of merging other than border_cost's. */
struct merge_policy {
    float (*cost)(void *context, const struct border *border);
    void (*join)(void *context, const struct border *border, int32_t kept); /* just before */
    void *context;
};

/* Merges all regions into one, and lists the count - 1 merges. The policy may be NULL. Any thread
 * may call this. */
void merge_regions(struct region_graph *graph, const struct merge_policy *policy,
                   struct merge *merges);

/* The chi-squared distance, from 0 to 1, of histograms that each sum to 1. */
typedef float histogram_distance_fn(const float *a, const float *b);
ISA_DECLARE(histogram_distance_fn, histogram_distance);
