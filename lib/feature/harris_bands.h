/* Private to harris.c. */
#pragma once

#include "base/isa.h"
#include "feature/harris.h"

enum { HARRIS_BAND_ROWS = 128, MAX_WINDOW_RADIUS = 5 * MAX_CORNER_SIGMA / 2 };

struct peak_list {
    LIST(struct keypoint) list;
    float strongest;
};

struct harris {
    const struct source *picture;
    struct corner_settings settings;
    int radius;                           /* of the window */
    float weights[MAX_WINDOW_RADIUS + 1]; /* from its centre out */
    float floor, fraction;   /* a response must pass both: the second is of the strongest */
    struct peak_list *peaks; /* one for each band */
};

ISA_DECLARE(band_fn, harris_band);

typedef void refine_fn(void *harris, struct keypoint *corner);
ISA_DECLARE(refine_fn, refine_corner);
