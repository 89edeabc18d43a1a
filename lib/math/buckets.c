#include "math/buckets.h"

#include "base/memory.h"

static int key_at(const int *keys, size_t stride, size_t index)
{
    return keys[index * (stride / sizeof *keys)];
}

struct buckets buckets_by_key(const int *keys, size_t stride, size_t count, int key_count)
{
    struct buckets buckets = { xcalloc((size_t)key_count + 2, sizeof(int)),
                               xcalloc(count + 1, sizeof(int)) };
    for (size_t i = 0; i < count; i++)
        if (key_at(keys, stride, i) >= 0)
            buckets.starts[key_at(keys, stride, i) + 2]++;
    for (int key = 0; key < key_count; key++)
        buckets.starts[key + 2] += buckets.starts[key + 1];
    for (size_t i = 0; i < count; i++)
        if (key_at(keys, stride, i) >= 0)
            buckets.items[buckets.starts[key_at(keys, stride, i) + 1]++] = (int)i;
    return buckets;
}

struct buckets buckets_of_pairs(const int (*pairs)[2], size_t count, int key_count)
{
    struct buckets buckets = buckets_by_key((const int *)pairs, sizeof *pairs, count, key_count);
    for (size_t i = 0; i < count; i++)
        buckets.items[i] = pairs[buckets.items[i]][1];
    return buckets;
}

void buckets_free(struct buckets *buckets)
{
    free(buckets->starts);
    free(buckets->items);
    *buckets = (struct buckets){ 0 };
}
