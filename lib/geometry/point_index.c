#include "geometry/point_index.h"

static uint32_t hash_of(const double point[3])
{
    uint64_t hash = 0, bits;
    for (int i = 0; i < 3; i++) {
        memcpy(&bits, &(double){ point[i] + 0.0 }, sizeof bits); /* no -0 */
        hash = (hash ^ hash >> 32 ^ bits ^ bits >> 29) * 0x9E3779B97F4A7C15U;
    }
    return (uint32_t)(hash >> 32);
}

static void make_room(struct point_index *index, size_t more)
{
    size_t capacity = MAX(index->capacity, 1024);
    while (3 * (index->points.count + more) > 2 * capacity)
        capacity *= 2;
    if (capacity == index->capacity)
        return;
    struct point_slot *slots = xcalloc(capacity, sizeof *slots);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].number)
            continue;
        size_t at = index->slots[i].hash;
        while (slots[at & (capacity - 1)].number)
            at++;
        slots[at & (capacity - 1)] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
}

static uint32_t add_hashed(struct point_index *index, const double point[3], uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct point_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->number) {
            *LIST_ADD(index->points) =
                (struct indexed_point){ { point[0] + 0.0, point[1] + 0.0, point[2] + 0.0 } };
            *slot = (struct point_slot){ hash, (uint32_t)index->points.count };
            return slot->number - 1;
        }
        const double *held = index->points.items[slot->number - 1].at;
        if (slot->hash == hash && held[0] == point[0] && held[1] == point[1] && held[2] == point[2])
            return slot->number - 1;
    }
}

uint32_t point_index_add(struct point_index *index, const double point[3])
{
    make_room(index, 1);
    return add_hashed(index, point, hash_of(point));
}

void point_index_add_all(struct point_index *index, const float (*points)[3], size_t count,
                         uint32_t *numbers)
{
    enum { AHEAD = 16 };
    make_room(index, count);
    for (size_t i = 0; i < count; i++) /* the hashes wait where the numbers go */
        numbers[i] = hash_of((double[]){ points[i][0], points[i][1], points[i][2] });
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(
            &index->slots[numbers[MIN(i + AHEAD, count - 1)] & (index->capacity - 1)]);
        numbers[i] =
            add_hashed(index, (double[]){ points[i][0], points[i][1], points[i][2] }, numbers[i]);
    }
}

void point_index_free(struct point_index *index)
{
    free(index->points.items);
    free(index->slots);
}
