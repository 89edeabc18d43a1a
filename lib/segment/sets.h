/* Disjoint sets of integers. Each has a parent, and a set's root is its own. */
#pragma once

#include "segment/runs.h"

/* Each alone, until the frame ends. */
static inline int32_t *sets_new(size_t count)
{
    int32_t *parents = frame_buffer(count * sizeof *parents);
    for (size_t i = 0; i < count; i++)
        parents[i] = (int32_t)i;
    return parents;
}

static inline int32_t set_root(int32_t *parents, int32_t item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

/* The lower root stays one, and is returned. */
static inline int32_t sets_join(int32_t *parents, int32_t a, int32_t b)
{
    a = set_root(parents, a);
    b = set_root(parents, b);
    return parents[MAX(a, b)] = MIN(a, b);
}

/* For sets made by sets_join: replaces each parent by the set's number, counted from `first` in
 * order of appearance. Returns how many sets there are. */
static inline int32_t sets_number(int32_t *parents, size_t count, int32_t first)
{
    int32_t next = first;
    for (size_t i = 0; i < count; i++)
        parents[i] = parents[i] == (int32_t)i ? next++ : parents[parents[i]];
    return next - first;
}
