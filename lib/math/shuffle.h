#pragma once

#include "base/memory.h"
#include "base/random.h"

static inline void shuffle(int *items, int count, uint64_t key)
{
    for (int i = count - 1; i > 0; i--) {
        int other = (int)((uint64_t)random_bits(key, i) * (i + 1) >> 32), kept = items[i];
        items[i] = items[other];
        items[other] = kept;
    }
}

/* The numbers below `count`, in memory that the caller frees. */
static inline int *random_order(int count, uint64_t key)
{
    int *order = xcalloc((size_t)count + 1, sizeof *order);
    for (int i = 0; i < count; i++)
        order[i] = i;
    shuffle(order, count, key);
    return order;
}
