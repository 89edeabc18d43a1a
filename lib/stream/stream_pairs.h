/* Left and right views: from two streams side by side, or in turn from one. */
#pragma once

#include "stream/stream_set.h"

struct stream_pairs {
    struct source *frames[2];
    long pair;              /* counted from 0 */
    struct stream_set both; /* or, with a count of 0: */
    struct image_stream turns;
    struct image left;
};

/* No path means standard input. The list must outlast the pairs. */
struct stream_pairs stream_pairs_begin(const char *const *paths, int count);

/* Sets `frames`, or frees all and returns false. Call frame_end() between pairs. */
bool stream_pairs_next(struct stream_pairs *pairs);

void stream_pairs_check_sizes(const struct stream_pairs *pairs);
