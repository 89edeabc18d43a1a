/* Connected pieces of equal label. With `diagonal`, pixels that share a corner are connected,
 * unless they are background. */
#pragma once

#include "segment/runs.h"

struct components {
    int32_t count;
    int32_t *of_run; /* numbered from 1, in order of first pixel */
};

struct components find_components(const struct runs *runs, bool diagonal);

/* Pixels in each component, by its number. */
int64_t *component_areas(const struct runs *runs, struct components components);

/* Drops the runs of the other components, in place. `stays` is by component. */
void keep_components(struct runs *runs, struct components components, const bool *stays);

/* Gives a label to the background that it alone encloses. */
struct runs fill_enclosed(const struct runs *runs);

/* Of runs that cover the image: each label keeps its largest piece, and the others go to the
 * neighbour that they share the longest straight boundary with. Labels are then counted from 1
 * without gaps. */
struct runs absorb_strays(const struct runs *runs);

/* The first run of row y that ends after x, searching on from `from`. */
static inline size_t run_reaching(const struct runs *runs, int y, size_t from, int x)
{
    while (from < runs->start[y + 1] && runs->items[from].end <= x)
        from++;
    return from;
}
