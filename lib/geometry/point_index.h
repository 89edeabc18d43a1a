/* Numbering distinct points, to weld the vertices that coincide. Start from { 0 }. */
#pragma once

#include "base/memory.h"

struct indexed_point {
    double at[3];
};

struct point_index {
    LIST(struct indexed_point) points;
    struct point_slot {
        uint32_t hash, number; /* plus 1; the hash saves a look at the point */
    } * slots;
    size_t capacity;
};

/* The number of an equal point that was added before, or else the next number, from 0. */
uint32_t point_index_add(struct point_index *index, const double point[3]);
/* The same for each of many, and quicker. */
void point_index_add_all(struct point_index *index, const float (*points)[3], size_t count,
                         uint32_t *numbers);
void point_index_free(struct point_index *index);
