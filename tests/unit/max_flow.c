/* Minimum cuts against every possible cut, and larger ones against the flow that proves them. */
#include "solve/max_flow.h"

#include "check.h"

static struct cut_grid random_grid(int width, int height, int neighbors, int pull)
{
    struct cut_grid grid = cut_grid_new(width, height, neighbors);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            cut_node(&grid, x, y)->excess = (int)((2 * next_random() - 1) * pull);
            for (int way = 0; way < neighbors; way += 2) {
                int to_x = x + cut_step_x[way];
                if (to_x >= 0 && to_x < width && y + cut_step_y[way] < height)
                    cut_link(&grid, cut_node(&grid, x, y), way, (int)(next_random() * 8),
                             (int)(next_random() * 8));
            }
        }
    return grid;
}

/* Of the cut that `sides` marks, with the capacities of `grid`. */
static int64_t cost_of(const struct cut_grid *grid, const struct cut_grid *sides)
{
    int64_t cost = 0;
    for (int y = 0; y < grid->height; y++)
        for (int x = 0; x < grid->width; x++) {
            const struct cut_node *node = cut_node(grid, x, y), *mark = cut_node(sides, x, y);
            cost += MAX(mark->side == CUT_SOURCE ? -node->excess : node->excess, 0);
            for (int way = 0; way < grid->neighbors && mark->side == CUT_SOURCE; way++)
                cost += mark[grid->step[way]].side == CUT_SOURCE ? 0 : node->spare[way];
        }
    return cost;
}

static int64_t cheapest_cut(struct cut_grid *grid)
{
    int64_t least = INT64_MAX;
    for (int set = 0, count = grid->width * grid->height; set < 1 << count; set++) {
        for (int i = 0; i < count; i++)
            cut_node(grid, i % grid->width, i / grid->width)->side = set >> i & 1;
        int64_t cost = cost_of(grid, grid);
        least = MIN(least, cost);
    }
    return least;
}

static void check_grid(int width, int height, int neighbors, int pull)
{
    struct cut_grid grid = random_grid(width, height, neighbors, pull);
    struct cut_grid before = cut_grid_new(width, height, neighbors);
    for (int again = 0; again < 2; again++) {
        memcpy(before.nodes, grid.nodes, (grid.stride * (height + 2) + 1) * sizeof *grid.nodes);
        int64_t flow = cut_grid_solve(&grid);
        CHECK(flow == cost_of(&before, &grid), "%dx%d: the cut is not the flow", width, height);
        CHECK(width * height > 12 || flow == cheapest_cut(&before), "%dx%d: a cheaper cut exists",
              width, height);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                cut_node(&grid, x, y)->excess += (int)((2 * next_random() - 1) * pull);
    }
    cut_grid_free(&grid);
    cut_grid_free(&before);
}

int main(void)
{
    for (int i = 0; i < 120; i++)
        check_grid(1 + i % 4, 1 + i / 4 % 3, i / 12 % 2 ? 4 : 8, 4 + i / 4);
    check_grid(1100, 40, 4, 12); /* several strips */
    check_grid(300, 120, 8, 30);
    return 0;
}
