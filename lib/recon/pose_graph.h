/* Spreading a loop's error over its views: each view gets a similarity that corrects the world
 * around it, so that scale may drift too. */
#pragma once

#include "geometry/similarity.h"

struct pose_node {
    double center[3], reach;      /* where it is, and how far away what it sees */
    struct similarity correction; /* the answer */
};

/* The second node's correction should be `gap` and then the first's. */
struct pose_edge {
    int nodes[2];
    struct similarity gap;
    double weight;
};

void pose_graph_solve(struct pose_node *nodes, int node_count, const struct pose_edge *edges,
                      int edge_count);
