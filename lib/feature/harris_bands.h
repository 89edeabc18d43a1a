/* Private to harris.c and harris_laplace.c. */
#pragma once

#include "base/isa.h"
#include "feature/spread.h"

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

struct harris harris_prepare(const struct source *picture, const struct corner_settings *settings);

/* Every peak that passes the thresholds, in no useful order. Keeps the picture's rows. */
struct keypoints harris_peaks(struct harris *harris, struct source *picture);

struct spread_rule harris_spread_rule(const struct harris *harris);

/* Where a parabola through three values peaks, from the middle one. */
static inline float peak_offset(float before, float at, float after)
{
    return 0.5F * (before - after) / (before - 2 * at + after);
}

ISA_DECLARE(band_fn, harris_band);

/* The Laplacian of a float picture at a point, after a further Gaussian blur of `sigma`. */
typedef float laplacian_fn(const struct source *gray, float x, float y, float sigma);
ISA_DECLARE(laplacian_fn, laplacian_at);

typedef void refine_fn(void *harris, struct keypoint *corner);
ISA_DECLARE(refine_fn, refine_corner);
