/* Boykov and Kolmogorov's two search trees, with neighbours found by offset instead of by pointer.
 * Strips that fit the cache are solved apart, on all threads, and keep their trees when joined. */
#include "solve/max_flow.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/threads.h"

const int cut_step_x[8] = { 1, -1, 0, 0, 1, -1, -1, 1 };
const int cut_step_y[8] = { 0, 0, 1, -1, 1, -1, 1, -1 };

enum { TERMINAL = 8, ORPHAN = 9, STRIP_NODES = 1 << 14, LEAST_STRIP_ROWS = 16 };

struct cut_grid cut_grid_new(int width, int height, int neighbors)
{
    struct cut_grid grid = { width, height, neighbors, width + 1, { 0 }, NULL };
    int64_t count = grid.stride * (height + 2) + 1;
    if (count > INT32_MAX)
        fail("a grid of %dx%d is past the limit of 2^31 nodes for a cut", width, height);
    for (int way = 0; way < 8; way++)
        grid.step[way] = cut_step_y[way] * grid.stride + cut_step_x[way];
    grid.nodes = xcalloc(count, sizeof *grid.nodes);
    return grid;
}

void cut_grid_free(struct cut_grid *grid)
{
    free(grid->nodes);
    grid->nodes = NULL;
}

struct search {
    struct cut_grid grid;
    struct cut_node *begin, *end; /* nodes outside are another thread's */
    int32_t first_active, last_active;
    LIST(struct cut_node *) orphans;
    uint32_t time;
    int64_t flow;
};

/* The last in the queue points at itself. */
ALWAYS_INLINE void activate(struct search *search, struct cut_node *node)
{
    if (node->next_active)
        return;
    int32_t index = node->next_active = (int32_t)(node - search->grid.nodes);
    *(search->first_active ? &search->grid.nodes[search->last_active].next_active
                           : &search->first_active) = index;
    search->last_active = index;
}

ALWAYS_INLINE struct cut_node *neighbor(const struct search *search, struct cut_node *node, int way)
{
    struct cut_node *other = node + search->grid.step[way];
    return other >= search->begin && other < search->end ? other : NULL;
}

/* The capacity by which a tree of that side could reach `child` from `parent`, along `way`. */
ALWAYS_INLINE int16_t *reach(struct cut_node *parent, struct cut_node *child, int way, int side)
{
    return side == CUT_SOURCE ? &parent->spare[way] : &child->spare[way ^ 1];
}

ALWAYS_INLINE void orphan(struct search *search, struct cut_node *node)
{
    node->parent = ORPHAN;
    *LIST_ADD(search->orphans) = node;
}

ALWAYS_INLINE int narrowest(const struct search *search, struct cut_node *node, int least, int side)
{
    for (struct cut_node *up; node->parent != TERMINAL; node = up) {
        up = node + search->grid.step[node->parent];
        least = MIN(least, *reach(up, node, node->parent ^ 1, side));
    }
    return MIN(least, abs(node->excess));
}

ALWAYS_INLINE void push(struct search *search, struct cut_node *node, int amount, int side)
{
    for (struct cut_node *up; node->parent != TERMINAL; node = up) {
        int way = node->parent;
        up = node + search->grid.step[way];
        *reach(node, up, way, side) += amount;
        if (!(*reach(up, node, way ^ 1, side) -= amount))
            orphan(search, node);
    }
    if (!(node->excess -= side == CUT_SOURCE ? amount : -amount))
        orphan(search, node);
}

static void augment(struct search *search, struct cut_node *from, int way)
{
    struct cut_node *to = from + search->grid.step[way];
    int amount = narrowest(search, from, from->spare[way], CUT_SOURCE);
    amount = narrowest(search, to, amount, CUT_SINK);
    from->spare[way] -= amount;
    to->spare[way ^ 1] += amount;
    push(search, from, amount, CUT_SOURCE);
    push(search, to, amount, CUT_SINK);
    search->flow += amount;
}

/* Steps to the terminal, or INT32_MAX if an orphan is on the way. The path remembers the answer. */
ALWAYS_INLINE int depth_of(const struct search *search, struct cut_node *node)
{
    int depth = 0;
    struct cut_node *at = node;
    for (; at->checked != search->time && at->parent != TERMINAL; depth++) {
        if (at->parent == ORPHAN)
            return INT32_MAX;
        at += search->grid.step[at->parent];
    }
    depth += at->parent == TERMINAL ? 1 : at->depth;
    for (int left = depth; node != at; node += search->grid.step[node->parent], left--) {
        node->checked = search->time;
        node->depth = (uint16_t)MIN(left, UINT16_MAX);
    }
    return depth;
}

ALWAYS_INLINE void adopt(struct search *search, struct cut_node *node, int neighbors, int side)
{
    int best = INT32_MAX, best_way = ORPHAN;
    for (int way = 0; way < neighbors && best > 1; way++) {
        struct cut_node *other = neighbor(search, node, way);
        if (!other || other->side != side || !*reach(other, node, way ^ 1, side))
            continue;
        int depth = depth_of(search, other);
        best_way = depth < best ? way : best_way;
        best = MIN(best, depth);
    }
    if (best_way != ORPHAN) {
        node->parent = (uint8_t)best_way;
        node->checked = search->time;
        node->depth = (uint16_t)MIN(best + 1, UINT16_MAX);
        return;
    }
    node->side = CUT_FREE;
    for (int way = 0; way < neighbors; way++) {
        struct cut_node *other = neighbor(search, node, way);
        if (!other || other->side != side)
            continue;
        if (*reach(other, node, way ^ 1, side))
            activate(search, other);
        if (other->parent == (way ^ 1))
            orphan(search, other);
    }
}

/* Extends the node's tree. Returns the way to the other tree, or -1. */
ALWAYS_INLINE int grow(struct search *search, struct cut_node *node, int neighbors, int side)
{
    for (int way = 0; way < neighbors; way++) {
        struct cut_node *other = neighbor(search, node, way);
        if (!other || other->side == side || !*reach(node, other, way, side))
            continue;
        if (other->side != CUT_FREE)
            return way;
        other->side = (uint8_t)side;
        other->parent = (uint8_t)(way ^ 1);
        other->checked = node->checked;
        other->depth = (uint16_t)MIN(node->depth + 1, UINT16_MAX);
        activate(search, other);
    }
    return -1;
}

static void run_search(struct search *search)
{
    int neighbors = search->grid.neighbors;
    while (search->first_active) {
        struct cut_node *node = search->grid.nodes + search->first_active;
        int way = node->side == CUT_SOURCE ? grow(search, node, neighbors, CUT_SOURCE)
                  : node->side == CUT_SINK ? grow(search, node, neighbors, CUT_SINK)
                                           : -1;
        if (way < 0) {
            search->first_active =
                node->next_active == search->first_active ? 0 : node->next_active;
            node->next_active = 0;
            continue;
        }
        search->time++;
        if (node->side == CUT_SOURCE)
            augment(search, node, way);
        else
            augment(search, node + search->grid.step[way], way ^ 1);
        for (size_t i = 0; i < search->orphans.count; i++)
            if (search->orphans.items[i]->side == CUT_SOURCE)
                adopt(search, search->orphans.items[i], neighbors, CUT_SOURCE);
            else
                adopt(search, search->orphans.items[i], neighbors, CUT_SINK);
        search->orphans.count = 0;
    }
    free(search->orphans.items);
}

/* Only a node with a neighbour outside its own tree has anywhere to grow. */
static void activate_frontier(struct search *search, struct cut_node *begin, struct cut_node *end)
{
    for (struct cut_node *node = begin; node < end; node++)
        for (int way = 0; way < search->grid.neighbors && node->side != CUT_FREE; way++) {
            struct cut_node *other = neighbor(search, node, way);
            if (other && other->side != node->side && *reach(node, other, way, node->side)) {
                activate(search, node);
                break;
            }
        }
}

struct strips {
    const struct cut_grid *grid;
    int rows; /* in a first strip */
    int span; /* how many of those each search now takes */
    struct strip {
        uint32_t time;
        int64_t flow;
    } * done; /* by the first of them */
};

static void solve_strip(void *context, int index)
{
    const struct strips *strips = context;
    const struct cut_grid *grid = strips->grid;
    struct strip *own = &strips->done[index * strips->span];
    int rows = strips->span * strips->rows, top = index * rows, seam = top + rows / 2;
    struct search search = { .grid = *grid,
                             .begin = cut_node(grid, 0, top),
                             .end = cut_node(grid, 0, MIN(top + rows, grid->height)),
                             .time = 1 };
    if (strips->span == 1) {
        for (struct cut_node *node = search.begin; node < search.end; node++) {
            node->side = node->excess > 0 ? CUT_SOURCE : node->excess ? CUT_SINK : CUT_FREE;
            node->parent = TERMINAL;
            node->checked = 0;
            node->depth = 1;
        }
        activate_frontier(&search, search.begin, search.end);
    } else if (seam < grid->height) {
        search.time = MAX(own->time, own[strips->span / 2].time);
        search.flow = own->flow + own[strips->span / 2].flow;
        activate_frontier(&search, cut_node(grid, 0, seam - 1), cut_node(grid, 0, seam + 1));
    } else {
        return;
    }
    run_search(&search);
    *own = (struct strip){ search.time, search.flow };
}

int64_t cut_grid_solve(struct cut_grid *grid)
{
    int rows = MAX(STRIP_NODES / grid->width, LEAST_STRIP_ROWS);
    int count = divide_up(grid->height, rows);
    struct strips strips = { grid, rows, 1, xcalloc(count, sizeof *strips.done) };
    for (; strips.span < 2 * count; strips.span *= 2)
        parallel_for(divide_up(count, strips.span), solve_strip, &strips);
    int64_t flow = strips.done[0].flow;
    free(strips.done);
    return flow;
}
