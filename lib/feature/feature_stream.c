#include "feature/feature_stream.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "feature/descriptors.h"

/* What is neither text nor an image is left to the image reader, which says what it is. */
static bool holds_table(struct input *in)
{
    if (input_starts_with(in, "PIEH") || input_starts_with(in, "#?"))
        return false;
    if (input_is_utf16(in))
        return true;
    size_t count = input_peek(in, 8), at = input_starts_with(in, "\xEF\xBB\xBF") ? 3 : 0;
    const uint8_t *bytes = input_bytes(in);
    if (count <= at || (bytes[at] == 'P' && strchr("1234567Ff", bytes[at + 1])))
        return false;
    for (; at < MIN(count, 8); at++)
        if (bytes[at] > '~' || (bytes[at] < ' ' && !is_space(bytes[at])))
            return false;
    return true;
}

void feature_stream_open(struct feature_stream *stream, const char *path)
{
    struct input *in = input_open(path);
    if (input_next(in) == EOF)
        fail_at(in->name, 0, "the input is empty: there is no image or table");
    *stream = (struct feature_stream){ .path = path,
                                       .name = input_name(path),
                                       .is_table = holds_table(in) };
    if (stream->is_table) {
        input_expect_text(in, "a table");
        stream->reader = feature_reader_of(table_of_input(in));
        return;
    }
    stream->pictures = stream_begin(&stream->path, 1);
    stream->pictures.in = in;
    stream->pictures.next_path = 1;
}

static void forget_set(struct feature_stream *stream)
{
    feature_set_free(&stream->set);
    image_free(&stream->picture);
    free(stream->image);
    stream->image = NULL;
}

static bool next_of_table(struct feature_stream *stream)
{
    if (!stream->reader.rows.has_row && stream->count)
        return false;
    forget_set(stream);
    if (feature_reader_next(&stream->reader, &stream->set) && stream->reader.rows.image)
        stream->image = xprintf("%s", stream->reader.rows.image);
    stream->count++;
    return true;
}

static struct feature_set find_for_network(struct source *frame, struct sift_settings settings,
                                           const struct net_descriptor *network)
{
    struct plane_pyramid pyramid = patch_pyramid(padded_plane_load(frame));
    settings.no_descriptors = true;
    struct feature_set set = find_sift(frame, &settings);
    describe_by_net(&set, &pyramid, network);
    plane_pyramid_free(&pyramid);
    return set;
}

bool feature_stream_next(struct feature_stream *stream, const struct sift_settings *settings,
                         bool keep_picture)
{
    if (stream->is_table)
        return next_of_table(stream);
    struct source *frame = stream_next(&stream->pictures);
    if (!frame)
        return false;
    forget_set(stream);
    if (keep_picture) {
        stream->picture = source_to_image(frame);
        frame = source_of_image(&stream->picture);
    }
    stream->set = stream->network ? find_for_network(frame, *settings, stream->network)
                                  : find_sift(frame, settings);
    frame_end();
    const char *name = stream_still_name(&stream->pictures);
    stream->image = name ? xprintf("%s", name) : NULL;
    stream->count++;
    return true;
}

void feature_stream_close(struct feature_stream *stream)
{
    forget_set(stream);
    if (stream->is_table)
        feature_reader_close(&stream->reader);
    else
        stream_close(&stream->pictures);
}
