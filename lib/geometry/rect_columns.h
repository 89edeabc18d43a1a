/* Private to rect.c: boxes side by side, to be compared a vector at a time. */
#pragma once

#include "base/isa.h"
#include "geometry/rect.h"

/* Each column is zeros up to a whole number of vectors. */
struct rect_columns {
    float *left, *top, *right, *bottom, *area, *label;
    size_t count;
};

/* Whether one of those with the box's label overlaps it by more than `overlap`. */
typedef bool any_overlaps_fn(const struct rect_columns *columns, const struct scored_rect *box,
                             float overlap);
ISA_DECLARE(any_overlaps_fn, any_overlaps);
