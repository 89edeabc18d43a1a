/* Whole images of numbers, which last until the frame ends. Rows have no gaps. */
#pragma once

#include "segment/runs.h"

struct label_map {
    int width, height;
    int32_t count; /* labels run from 0 to count - 1 */
    int32_t *at;
};

struct label_map label_map_new(int width, int height);

/* A label image of names[label]. */
struct source *label_map_image(const struct label_map *map, const int32_t *names);
struct runs label_map_runs(const struct label_map *map, const int32_t *names);

/* Not zeroed. A vector may be read from either side of it. */
float *plane_new(int width, int height);

/* Of a one-channel source: stored values times `scale`. */
float *plane_of(struct source *in, float scale);

/* Rows that are worth a job of their own. */
static inline int job_rows(int width)
{
    return divide_up(1 << 15, width);
}
