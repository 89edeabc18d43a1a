#include "stream/companion.h"

#include "base/fail.h"

void companion_advance(struct companion *companion)
{
    if (!companion->path || companion->ended)
        return;
    if (!companion->count)
        companion->stream = stream_begin(&companion->path, 1);
    struct source *frame = stream_next(&companion->stream);
    companion->ended = !frame;
    if (!frame)
        return;
    image_free(&companion->image);
    companion->image = source_to_image(frame);
    companion->count++;
    frame_end();
}

struct source *companion_frame(const struct companion *companion, const struct image_info *like)
{
    const struct image_info *info = &companion->image.info;
    if (!companion->path)
        return NULL;
    if (companion->ended && companion->count > 1)
        fail_at(companion->path, 0, "ends after %ld frames, but the input has more",
                companion->count);
    if (like && (info->width != like->width || info->height != like->height))
        fail("sizes differ: %s is %dx%d and %s is %dx%d", image_name(like), like->width,
             like->height, image_name(info), info->width, info->height);
    return source_of_image(&companion->image);
}

void companion_finish(struct companion *companion)
{
    if (companion->path && !companion->ended)
        fail_at(companion->path, 0, "has more frames than the input's %ld", companion->count - 1);
    image_free(&companion->image);
}

struct source *companion_lead(struct companion *companion, struct image_stream *main_stream)
{
    companion_advance(companion);
    struct source *frame = stream_next(main_stream);
    if (!frame)
        companion_finish(companion);
    return frame;
}
