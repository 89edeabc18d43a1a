/* A second stream that an option names, a frame of it for each of the main stream's. A lone still
 * is repeated. Start with { .path = ... }; a NULL path has no frames and never complains. */
#pragma once

#include "stream/image_stream.h"

struct companion {
    const char *path;
    struct image image; /* the current frame, held whole */
    struct image_stream stream;
    long count;
    bool ended;
};

/* Moves on. It ends the current frame, so call it before opening the main stream's next one. */
void companion_advance(struct companion *companion);

/* The image beside that frame, or NULL with no path. With `like`, it must have that size. */
struct source *companion_frame(const struct companion *companion, const struct image_info *like);

/* Once the main stream has ended: fails if frames are left over, and frees all. */
void companion_finish(struct companion *companion);

/* All three for a lone companion: the main stream's next frame, or NULL once both are finished. */
struct source *companion_lead(struct companion *companion, struct image_stream *main_stream);
