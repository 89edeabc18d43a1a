/* The catchment basins of a relief, and the passes between them. Each pixel drains to a lower one
 * of its four neighbours, so no queue is needed and bands run on all threads. */
#pragma once

#include "base/isa.h"
#include "segment/label_map.h"

struct terrain {
    int width, height;
    float *relief;
    /* Of the lower neighbours, a pixel prefers one that is like it in these planes, and takes none
     * whose squared distance is `wall` or more. */
    float *const *guides;
    int guide_count;
    float wall;
    const struct runs *springs; /* if not NULL, each of these runs is the floor of a basin */
};

struct pass {
    int32_t a, b;
    float height;
};

struct basins {
    struct label_map map; /* numbered roughly from the top */
    float *floors;
    struct pass *passes; /* a pair may have several, its lowest among them */
    size_t pass_count;
};

struct basins find_basins(const struct terrain *terrain);

/* Whole numbers in the order of the floats. */
static inline uint32_t ordered_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 31) | 1U << 31);
}

/* Lowest first; equal ones keep their order. */
void sort_passes(struct basins *basins);

/* For a row: the index that each pixel drains to, where `first` is that of its first pixel. */
typedef void drain_row_fn(int32_t *to, const struct terrain *terrain, int y, int32_t first);
ISA_DECLARE(drain_row_fn, drain_row);

/* Lists the places where two runs of labels differ, and returns how many. */
typedef int list_changes_fn(int32_t *places, const int32_t *a, const int32_t *b, int count);
ISA_DECLARE(list_changes_fn, list_changes);
