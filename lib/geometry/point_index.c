#include "geometry/point_index.h"

static uint32_t *find_slot(const struct point_index *index, const double point[3])
{
    uint64_t bits[3], hash = 0;
    memcpy(bits, point, sizeof bits);
    for (int i = 0; i < 3; i++)
        hash = (hash ^ hash >> 32 ^ bits[i] ^ bits[i] >> 29) * 0x9E3779B97F4A7C15U;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &index->slots[at & (index->capacity - 1)];
        const double *held = *slot ? index->points.items[*slot - 1].at : NULL;
        if (!held || (held[0] == point[0] && held[1] == point[1] && held[2] == point[2]))
            return slot;
    }
}

uint32_t point_index_add(struct point_index *index, const double point[3])
{
    struct indexed_point added = { { point[0] + 0.0, point[1] + 0.0, point[2] + 0.0 } }; /* no -0 */
    if (2 * index->points.count >= index->capacity) {
        free(index->slots);
        index->capacity = MAX(4 * index->capacity, 1024);
        index->slots = xcalloc(index->capacity, sizeof *index->slots);
        for (uint32_t i = 0; i < index->points.count; i++)
            *find_slot(index, index->points.items[i].at) = i + 1;
    }
    uint32_t *slot = find_slot(index, added.at);
    if (!*slot) {
        *LIST_ADD(index->points) = added;
        *slot = (uint32_t)index->points.count;
    }
    return *slot - 1;
}

void point_index_free(struct point_index *index)
{
    free(index->points.items);
    free(index->slots);
}
