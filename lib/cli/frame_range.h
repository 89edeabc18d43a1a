/* --frames N, A:B or A:B:STEP. */
#pragma once

#include "base/common.h"

/* Both ends are included. */
struct frame_range {
    int64_t first, last, step;
};

#define ALL_FRAMES      \
    {                   \
        0, INT64_MAX, 1 \
    }

/* Fails with a usage error if the text is not that. */
struct frame_range frame_range_parse(const char *text);
