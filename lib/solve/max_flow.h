/* Exact minimum cuts of a pixel grid with 4 or 8 neighbours.
 *
 *   struct cut_grid grid = cut_grid_new(width, height, 8);
 *   cut_node(&grid, x, y)->excess += pull;   cut_link(&grid, node, CUT_RIGHT, weight, weight);
 *   cut_grid_solve(&grid);   cut_node(&grid, x, y)->side == CUT_SOURCE
 *
 * The flow stays in the grid, so after a change of `excess` a further solve is quick. */
#pragma once

#include "base/common.h"

/* The opposite of a way is way ^ 1. Even ways lead to later pixels. */
enum { CUT_RIGHT, CUT_LEFT, CUT_DOWN, CUT_UP, CUT_DOWN_RIGHT, CUT_UP_LEFT, CUT_DOWN_LEFT };
extern const int cut_step_x[8], cut_step_y[8];

enum { MAX_LINK_CAPACITY = INT16_MAX / 2 };
enum { CUT_FREE, CUT_SOURCE, CUT_SINK };

struct cut_node {
    int16_t spare[8]; /* capacity left towards each neighbour */
    int32_t excess;   /* capacity from the source, less that to the sink */
    uint32_t checked; /* the solver's own, as are the next two */
    int32_t next_active;
    uint16_t depth;
    uint8_t parent;
    uint8_t side; /* after solving, CUT_SOURCE marks the smallest source side of any minimum cut */
};

struct cut_grid {
    int width, height, neighbors;
    ptrdiff_t stride, step[8];
    struct cut_node *nodes; /* with a rim that has no links */
};

/* With every capacity 0. */
struct cut_grid cut_grid_new(int width, int height, int neighbors);
void cut_grid_free(struct cut_grid *grid);

static inline struct cut_node *cut_node(const struct cut_grid *grid, int x, int y)
{
    return grid->nodes + (y + 1) * grid->stride + x + 1;
}

/* `forth` is paid if the node is on the source's side and its neighbour is not, and `back` in the
 * other case. The neighbour must lie in the grid. */
static inline void cut_link(const struct cut_grid *grid, struct cut_node *node, int way, int forth,
                            int back)
{
    node->spare[way] = (int16_t)forth;
    node[grid->step[way]].spare[way ^ 1] = (int16_t)back;
}

/* Returns the flow that it added. */
int64_t cut_grid_solve(struct cut_grid *grid);
