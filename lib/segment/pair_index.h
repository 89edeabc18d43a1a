/* Numbers for pairs of labels, from 0 in order of first use. Start with { 0 }. */
#pragma once

#include "base/common.h"

struct pair_index {
    struct pair_slot {
        int32_t a, b, number_after; /* 0 while the slot is empty */
    } * slots;
    size_t capacity;
    int32_t count;
};

/* A pair is new if its number is the count from before the call. */
int32_t pair_number(struct pair_index *index, int32_t a, int32_t b);

void pair_index_free(struct pair_index *index);
