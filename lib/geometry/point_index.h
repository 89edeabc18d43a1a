/* Numbering distinct points, to weld the vertices that coincide. Start from { 0 }. */
#pragma once

#include "base/memory.h"

struct indexed_point {
    double at[3];
};

struct point_index {
    LIST(struct indexed_point) points;
    uint32_t *slots; /* an open hash table of number + 1 */
    size_t capacity;
};

/* The number of an equal point that was added before, or else the next number, from 0. */
uint32_t point_index_add(struct point_index *index, const double point[3]);
void point_index_free(struct point_index *index);
