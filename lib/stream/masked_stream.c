#include "stream/masked_stream.h"

#include "base/fail.h"

struct masked_stream masked_stream_begin(const char *const *paths, int count,
                                         const char *const *mask_path)
{
    return (struct masked_stream){ .frames = stream_begin(paths, count),
                                   .masks = stream_begin(mask_path, 1),
                                   .has_masks = *mask_path != NULL };
}

struct source *masked_stream_next(struct masked_stream *stream, struct source **mask)
{
    struct source *fresh =
        stream->has_masks && !stream->repeats ? stream_next(&stream->masks) : NULL;
    if (fresh) {
        image_free(&stream->mask);
        stream->mask = source_to_image(fresh);
        frame_free();
    }
    stream->repeats |= stream->has_masks && !fresh && stream->masks.frame == 0;
    struct source *frame = stream_next(&stream->frames);
    if (stream->has_masks && !stream->repeats && !fresh != !frame)
        fail_at(*stream->masks.paths, 0,
                "there are %s masks than frames; give one, or one for each",
                fresh ? "more" : "fewer");
    if (!frame)
        image_free(&stream->mask);
    *mask = frame && stream->has_masks ? source_of_image(&stream->mask) : NULL;
    return frame;
}
