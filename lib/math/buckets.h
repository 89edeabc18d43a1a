/* Lists of integers, one for each key, end to end. */
#pragma once

#include "base/common.h"

struct buckets {
    int *starts; /* the list of key k is items[starts[k]] up to items[starts[k + 1]] */
    int *items;
};

/* The indices of `count` records by their key, in order. The keys lie `stride` bytes apart, and
 * records with a negative one are left out. */
struct buckets buckets_by_key(const int *keys, size_t stride, size_t count, int key_count);

/* The second number of each pair, by the first. */
struct buckets buckets_of_pairs(const int (*pairs)[2], size_t count, int key_count);

void buckets_free(struct buckets *buckets);

static inline int bucket_size(const struct buckets *buckets, int key)
{
    return buckets->starts[key + 1] - buckets->starts[key];
}

/* Points `item` at each of a key's integers. */
#define FOR_BUCKET(item, buckets, key)                                          \
    for (const int *item = (buckets).items + (buckets).starts[key],             \
                   *item##_end = (buckets).items + (buckets).starts[(key) + 1]; \
         (item) < item##_end; (item)++)
