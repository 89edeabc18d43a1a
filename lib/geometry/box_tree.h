/* A balanced k-d tree of points with a box at each node, for nearest neighbours in space. The
 * points may stand for larger things, such as triangles, whose boxes then take their place. */
#pragma once

#include "base/common.h"

struct box {
    float low[3], high[3];
};

struct tree_item {
    float at[3];
    uint32_t index; /* in the array that the tree was made of */
};

struct box_tree {
    size_t count;
    int depth;
    struct tree_item *items; /* in the order of the leaves, so neighbours lie together */
    struct box *boxes;       /* the root is 1, and node n has children 2n and 2n + 1 */
};

struct box_tree box_tree_new(const float (*points)[3], size_t count, int leaf_size);
void box_tree_free(struct box_tree *tree);

void box_tree_refit(struct box_tree *tree,
                    struct box (*box_of)(const void *context, uint32_t index), const void *context);

enum { MAX_NEAREST = 64 };

struct nearest_points {
    int count;
    uint32_t index[MAX_NEAREST + 1];
    float squared[MAX_NEAREST + 1]; /* distances, rising */
};

/* Up to `wanted` points that are closer than `reach`. */
void box_tree_nearest(const struct box_tree *tree, const float point[3], int wanted, float reach,
                      struct nearest_points *found);

/* Quicker, given a good guess at how far they reach. False if that holds too few or too many. */
bool box_tree_nearest_within(const struct box_tree *tree, const float point[3], int wanted,
                             float reach, struct nearest_points *found);

/* The least squared distance that `measure` gives for any item. */
float box_tree_least(const struct box_tree *tree, const float point[3],
                     float (*measure)(const void *context, uint32_t index, const float point[3]),
                     const void *context);

/* Visits at least the items that touch the box, always in one order. False if there are none.
 * `visit` may be NULL. */
bool box_tree_visit(const struct box_tree *tree, const struct box *box,
                    void (*visit)(void *context, uint32_t index), void *context);

static inline float squared_distance(const float a[3], const float b[3])
{
    const float x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return x * x + y * y + z * z;
}

static inline float dot3f(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
