#include "geometry/box_tree.h"

#include "base/memory.h"
#include "base/threads.h"

#include <math.h>

static const struct box NO_BOX = { { INFINITY, INFINITY, INFINITY },
                                   { -INFINITY, -INFINITY, -INFINITY } };

static size_t first_item(const struct box_tree *tree, int level, size_t place)
{
    return place * tree->count >> level;
}

static void include(struct box *box, const float low[3], const float high[3])
{
    for (int i = 0; i < 3; i++) {
        box->low[i] = MIN(box->low[i], low[i]);
        box->high[i] = MAX(box->high[i], high[i]);
    }
}

/* Moves those below the bound to the front, without a branch to mispredict. */
static size_t partition(struct tree_item *items, size_t begin, size_t end, int axis, float bound)
{
    for (size_t i = begin; i < end; i++) {
        struct tree_item item = items[i];
        items[i] = items[begin];
        items[begin] = item;
        begin += item.at[axis] < bound;
    }
    return begin;
}

static void select_rank(struct tree_item *items, size_t begin, size_t end, size_t rank, int axis)
{
    for (size_t draw = 1; end - begin > 1;) {
        float three[3];
        for (int i = 0; i < 3; i++) {
            draw = draw * 6364136223846793005U + 1;
            three[i] = items[begin + ((draw >> 32) * (end - begin) >> 32)].at[axis];
        }
        float pivot = MAX(MIN(three[0], three[1]), MIN(MAX(three[0], three[1]), three[2]));
        size_t cut = partition(items, begin, end, axis, pivot);
        if (cut == begin) {
            cut = partition(items, begin, end, axis, nextafterf(pivot, INFINITY));
            if (rank < cut)
                return;
        }
        *(rank < cut ? &end : &begin) = cut;
    }
}

struct growth {
    struct box_tree *tree;
    int level;
};

static void split_nodes(void *context, size_t first, size_t last)
{
    const struct growth *job = context;
    struct box_tree *tree = job->tree;
    for (size_t place = first; place < last; place++) {
        size_t begin = first_item(tree, job->level, place);
        size_t end = first_item(tree, job->level, place + 1);
        struct box box = NO_BOX;
        for (size_t i = begin; i < end; i++)
            include(&box, tree->items[i].at, tree->items[i].at);
        tree->boxes[((size_t)1 << job->level) + place] = box;
        int axis = 0;
        for (int i = 1; i < 3; i++)
            axis = box.high[i] - box.low[i] > box.high[axis] - box.low[axis] ? i : axis;
        if (job->level < tree->depth)
            select_rank(tree->items, begin, end, first_item(tree, job->level + 1, 2 * place + 1),
                        axis);
    }
}

struct box_tree box_tree_new(const float (*points)[3], size_t count, int leaf_size)
{
    struct box_tree tree = { .count = count, .items = xmalloc((count + 1) * sizeof *tree.items) };
    while (count >> tree.depth > (size_t)leaf_size)
        tree.depth++;
    tree.boxes = xmalloc(((size_t)2 << tree.depth) * sizeof *tree.boxes);
    for (size_t i = 0; i < count; i++)
        tree.items[i] =
            (struct tree_item){ { points[i][0], points[i][1], points[i][2] }, (uint32_t)i };
    for (struct growth job = { &tree, 0 }; job.level <= tree.depth; job.level++)
        parallel_ranges((size_t)1 << job.level, 1 + 16384 / ((count >> job.level) + 1), split_nodes,
                        &job);
    return tree;
}

void box_tree_free(struct box_tree *tree)
{
    free(tree->items);
    free(tree->boxes);
    *tree = (struct box_tree){ 0 };
}

void box_tree_refit(struct box_tree *tree,
                    struct box (*box_of)(const void *context, uint32_t index), const void *context)
{
    size_t leaves = (size_t)1 << tree->depth;
    for (size_t leaf = 0, i = 0; leaf < leaves; leaf++) {
        tree->boxes[leaves + leaf] = NO_BOX;
        for (; i < first_item(tree, tree->depth, leaf + 1); i++) {
            struct box box = box_of(context, tree->items[i].index);
            include(&tree->boxes[leaves + leaf], box.low, box.high);
        }
    }
    for (size_t node = leaves - 1; node > 0; node--) {
        tree->boxes[node] = tree->boxes[2 * node];
        include(&tree->boxes[node], tree->boxes[2 * node + 1].low, tree->boxes[2 * node + 1].high);
    }
}

ALWAYS_INLINE float squared_gap(const struct box *box, const float point[3])
{
    float inside[3];
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        float raised = MAX(point[i], box->low[i]);
        inside[i] = MIN(raised, box->high[i]);
    }
    return squared_distance(inside, point);
}

/* Leaves, the nearer branch first. */
struct walk {
    int waiting;
    uint32_t nodes[32];
    float gaps[32];
};

ALWAYS_INLINE bool next_leaf(const struct box_tree *tree, struct walk *walk, const float point[3],
                             float bound, size_t range[2])
{
    const uint32_t leaves = 1U << tree->depth;
    while (walk->waiting) {
        uint32_t node = walk->nodes[--walk->waiting];
        float gap = walk->gaps[walk->waiting];
        while (gap < bound && node < leaves) {
            float left = squared_gap(&tree->boxes[2 * (size_t)node], point);
            float right = squared_gap(&tree->boxes[2 * (size_t)node + 1], point);
            node = 2 * node + (right < left);
            gap = MIN(left, right);
            walk->nodes[walk->waiting] = node ^ 1;
            walk->gaps[walk->waiting++] = MAX(left, right);
        }
        if (gap < bound) {
            range[0] = first_item(tree, tree->depth, node - leaves);
            range[1] = first_item(tree, tree->depth, node - leaves + 1);
            return true;
        }
    }
    return false;
}

void box_tree_nearest(const struct box_tree *tree, const float point[3], int wanted, float reach,
                      struct nearest_points *found)
{
    struct walk walk = { 1, { 1 }, { 0 } };
    float bound = reach * reach;
    int count = 0;
    for (size_t range[2]; next_leaf(tree, &walk, point, bound, range);) {
        for (size_t i = range[0]; i < range[1]; i++) {
            float squared = squared_distance(tree->items[i].at, point);
            if (squared >= bound)
                continue;
            count += count < wanted;
            int at = count - 1;
            for (; at > 0 && found->squared[at - 1] > squared; at--) {
                found->squared[at] = found->squared[at - 1];
                found->index[at] = found->index[at - 1];
            }
            found->squared[at] = squared;
            found->index[at] = tree->items[i].index;
            bound = count == wanted ? found->squared[count - 1] : bound;
        }
    }
    found->count = count;
}

/* Branches cost more than arithmetic here. So all within the reach are listed, and each finds its
 * place by counting the nearer ones; a distance's last bits give way to a tie-break. */
bool box_tree_nearest_within(const struct box_tree *tree, const float point[3], int wanted,
                             float reach, struct nearest_points *found)
{
    enum { ROOM = 128, RUN = 8 };
    struct walk walk = { 1, { 1 }, { 0 } };
    const float bound = reach * reach, at[3] = { point[0], point[1], point[2] };
    float squared[ROOM] = { 0 };
    uint32_t index[ROOM] = { 0 };
    int count = 0;
    for (size_t range[2]; next_leaf(tree, &walk, at, bound, range);) {
        if (count + range[1] - range[0] > ROOM)
            return false;
        for (size_t i = range[0]; i < range[1]; i++) {
            squared[count] = squared_distance(tree->items[i].at, at);
            index[count] = tree->items[i].index;
            count += squared[count] < bound;
        }
    }
    if (count < wanted)
        return false;
    int32_t keys[ROOM + RUN] = { 0 };
    memcpy(keys, squared, count * sizeof *keys);
    for (int i = 0; i < count; i++)
        keys[i] = (keys[i] & -ROOM) | i;
    for (int first = 0; first < count; first += RUN) {
        int32_t __attribute__((vector_size(16))) own[2], below[2] = { { 0 } };
        int32_t ranks[RUN];
        memcpy(own, keys + first, sizeof own);
        for (int other = 0; other < count; other++) {
            below[0] -= keys[other] < own[0];
            below[1] -= keys[other] < own[1];
        }
        memcpy(ranks, below, sizeof ranks);
        for (int i = 0; i < MIN(RUN, count - first); i++) {
            int rank = MIN(ranks[i], wanted);
            found->squared[rank] = squared[first + i];
            found->index[rank] = index[first + i];
        }
    }
    found->count = wanted;
    return true;
}

float box_tree_least(const struct box_tree *tree, const float point[3],
                     float (*measure)(const void *context, uint32_t index, const float point[3]),
                     const void *context)
{
    struct walk walk = { 1, { 1 }, { 0 } };
    float least = INFINITY;
    for (size_t range[2]; next_leaf(tree, &walk, point, least, range);)
        for (size_t i = range[0]; i < range[1]; i++) {
            float squared = measure(context, tree->items[i].index, point);
            least = MIN(least, squared);
        }
    return least;
}

bool box_tree_visit(const struct box_tree *tree, const struct box *box,
                    void (*visit)(void *context, uint32_t index), void *context)
{
    size_t waiting[64] = { 1 }, leaves = (size_t)1 << tree->depth;
    bool any = false;
    for (int count = 1; count && (visit || !any);) {
        size_t node = waiting[--count];
        bool touches = true;
        for (int i = 0; i < 3; i++)
            touches &= tree->boxes[node].low[i] <= box->high[i] &&
                       tree->boxes[node].high[i] >= box->low[i];
        if (touches && node < leaves) {
            waiting[count++] = 2 * node + 1;
            waiting[count++] = 2 * node;
        } else if (touches) {
            any = true;
            for (size_t i = first_item(tree, tree->depth, node - leaves);
                 visit && i < first_item(tree, tree->depth, node - leaves + 1); i++)
                visit(context, tree->items[i].index);
        }
    }
    return any;
}
