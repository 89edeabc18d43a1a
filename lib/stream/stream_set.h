/* Several streams read side by side. A lone still is repeated; other lengths must agree. */
#pragma once

#include "stream/image_stream.h"

struct stream_set {
    int count;
    struct stream_member {
        struct image_stream stream;
        struct image still; /* the first frame, while it may turn out to be the only one */
        bool repeats;
    } * members;
    struct source **frames; /* one for each stream */
    long frame;             /* counted from 0 */
};

/* One stream for each path. The list must outlast the set. */
struct stream_set stream_set_begin(const char *const *paths, int count);

/* Fills `frames`, or frees the set and returns false. Call frame_end() between frames. */
bool stream_set_next(struct stream_set *set);

/* Fails unless all current frames are the same size. */
void stream_set_check_sizes(const struct stream_set *set);

/* As stream_still_name, but NULL for a still that is being repeated. */
const char *stream_set_still_name(struct stream_set *set, int index);
