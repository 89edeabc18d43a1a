#include "recon/pose_graph.h"

#include "base/memory.h"
#include "math/matrix3.h"
#include "math/skyline.h"

enum { TERMS = 7, STEPS = 12 }; /* a turn, a shift and a change of scale, about the node */
#define NUDGE 1e-6

static struct similarity stepped(const struct pose_node *node, const double step[TERMS])
{
    struct similarity change = { .scale = exp(step[6]) };
    rotation_about(change.R, step);
    for (int i = 0; i < 3; i++)
        change.t[i] = node->center[i] + node->reach * step[3 + i] -
                      change.scale * dot3(change.R[i], node->center);
    return similarity_chain(&node->correction, &change);
}

static void edge_miss(double miss[TERMS], const struct pose_node *nodes,
                      const struct pose_edge *edge, const double step[2 * TERMS])
{
    const struct pose_node *node = &nodes[edge->nodes[1]];
    struct similarity first = stepped(&nodes[edge->nodes[0]], step),
                      second = stepped(node, step + TERMS);
    struct similarity wanted = similarity_chain(&first, &edge->gap),
                      back = similarity_inverse(&wanted);
    struct similarity left = similarity_chain(&back, &second);
    turn_between(miss, SIMILARITY_IDENTITY.R, left.R);
    memcpy(miss + 3, node->center, sizeof node->center);
    similarity_apply(&left, miss + 3);
    for (int i = 0; i < 3; i++)
        miss[3 + i] = (miss[3 + i] - node->center[i]) / node->reach;
    miss[6] = log(left.scale);
}

static void add_edge(const struct skyline *system, const struct pose_node *nodes,
                     const struct pose_edge *edge)
{
    double step[2 * TERMS] = { 0 }, miss[TERMS], slopes[2 * TERMS][TERMS];
    int columns[2 * TERMS];
    edge_miss(miss, nodes, edge, step);
    for (int i = 0; i < 2 * TERMS; i++) {
        step[i] = NUDGE;
        edge_miss(slopes[i], nodes, edge, step);
        step[i] = 0;
        columns[i] = system->column[edge->nodes[i / TERMS]] + i % TERMS;
        for (int k = 0; k < TERMS; k++) {
            slopes[i][k] = (slopes[i][k] - miss[k]) / NUDGE;
            system->right[columns[i]] -= edge->weight * slopes[i][k] * miss[k];
            for (int j = 0; j <= i; j++)
                system->row[MAX(columns[i], columns[j])][MIN(columns[i], columns[j])] +=
                    edge->weight * slopes[i][k] * slopes[j][k];
        }
    }
}

void pose_graph_solve(struct pose_node *nodes, int node_count, const struct pose_edge *edges,
                      int edge_count)
{
    int(*pairs)[2] = xcalloc(2 * (size_t)edge_count + 1, sizeof *pairs);
    int *sizes = xcalloc(node_count, sizeof *sizes);
    for (int i = 0; i < 4 * edge_count; i++)
        pairs[i / 2][i % 2] = edges[i / 4].nodes[(i / 2 + i) % 2];
    for (int n = 0; n < node_count; n++) {
        sizes[n] = TERMS;
        nodes[n].correction = SIMILARITY_IDENTITY;
    }
    struct buckets neighbors = buckets_of_pairs(pairs, 2 * (size_t)edge_count, node_count);
    struct skyline system = skyline_new(sizes, node_count, 0, &neighbors);
    double largest = 1;
    for (int round = 0; round < STEPS && largest > 1e-5; round++) {
        skyline_clear(&system);
        for (int e = 0; e < edge_count; e++)
            add_edge(&system, nodes, &edges[e]);
        for (int i = 0; i < system.unknowns; i++) /* nothing else holds the whole in place */
            system.row[i][i] += 1e-6;
        if (!skyline_solve(&system))
            break;
        largest = 0;
        for (int i = 0; i < system.unknowns; i++)
            largest = fmax(largest, fabs(system.right[i]));
        for (int n = 0; n < node_count; n++)
            nodes[n].correction = stepped(&nodes[n], system.right + system.column[n]);
    }
    skyline_free(&system);
    buckets_free(&neighbors);
    free(pairs);
    free(sizes);
}
