/* Frames beside the flow that leads to each: N frames take N-1 flows, so the first frame has none
 * and is passed over. A lone still, or a lone flow, is repeated instead. */
#pragma once

#include "stream/image_stream.h"

/* A stream whose first frames can be held, to learn whether it is a lone still. */
struct held_stream {
    struct image_stream stream;
    struct image held[3];
    int held_count;
    long taken;
    bool ended, repeats;
};

struct flow_pairs {
    struct held_stream frames, flows;
    bool reopens_flow; /* it is a regular file's only one */
    struct source *frame, *flow;
};

/* `in_step` pairs N frames with N flows. The paths must outlast the pairs. */
struct flow_pairs flow_pairs_begin(const char *const *frame_paths, int count,
                                   const char *const *flow_path, bool in_step);

/* Sets `frame` and `flow`, or frees all and returns false. Call frame_end() between pairs. */
bool flow_pairs_next(struct flow_pairs *pairs);
