/* Frames with their masks: one for each frame, or one for all. */
#pragma once

#include "stream/image_stream.h"

struct masked_stream {
    struct image_stream frames, masks;
    bool has_masks, repeats;
    struct image mask;
};

/* `mask_path` must outlast the stream. If it points to NULL there are no masks. */
struct masked_stream masked_stream_begin(const char *const *paths, int count,
                                         const char *const *mask_path);

/* The next frame and its mask or NULL; NULL at the end. Call frame_end() between frames. */
struct source *masked_stream_next(struct masked_stream *stream, struct source **mask);
