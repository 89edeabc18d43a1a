#include "stream/image_stream.h"

#include "base/fail.h"
#include "base/text.h"
#include "io/foreign.h"
#include "io/image_formats.h"
#include "io/trailer.h"

typedef struct source *image_reader(struct input *in);

static const struct {
    const char *magic;
    image_reader *read;
} formats[] = {
    { "P6", netpbm_read },   { "P5", netpbm_read },     { "P7", netpbm_read },
    { "P4", netpbm_read },   { "P3", netpbm_read },     { "P2", netpbm_read },
    { "P1", netpbm_read },   { "PF", pfm_read },        { "Pf", pfm_read },
    { "PIEH", flo_read },    { "\x89PNG", png_read },   { "\xFF\xD8\xFF", jpeg_read },
    { "#?", radiance_read }, { "\x93NUMPY", npy_read },
};

static image_reader *recognise(struct input *in)
{
    for (int i = 0; i < COUNT(formats); i++)
        if (input_starts_with(in, formats[i].magic))
            return formats[i].read;
    return NULL;
}

static image_reader *recognise_first(struct input *in)
{
    if (input_starts_with(in, "\xEF\xBB\xBFP")) /* a plain file, from an editor that adds a BOM */
        in->at += 3;
    if (input_next(in) == EOF)
        fail_at(in->name, 0, "the input is empty: there is no image");
    image_reader *read = recognise(in);
    if (read)
        return read;
    size_t count = input_peek(in, 64);
    refuse_foreign(in->name, input_bytes(in), count, "an image");
    fail_at(in->name, 0, "not an image: expected Netpbm, PFM, PNG, JPEG, Radiance, .flo or .npy");
}

static image_reader *recognise_further(struct input *in)
{
    input_skip_spaces(in);
    if (in->trailer != TRAILER_NONE)
        skip_padding(in);
    return in->trailer == TRAILER_COMPANIONS ? NULL : recognise(in);
}

static bool is_netpbm_magic(const uint8_t *bytes)
{
    return bytes[0] == 'P' && bytes[1] && strchr("1234567Ff", bytes[1]) && bytes[2] == '\n';
}

static bool starts_netpbm(struct input *in)
{
    return input_peek(in, 3) >= 3 && is_netpbm_magic(input_bytes(in));
}

static bool starts_photograph(struct input *in)
{
    return input_starts_with(in, "\x89PNG\r\n") || input_starts_with(in, "\xFF\xD8\xFF\xE0") ||
           input_starts_with(in, "\xFF\xD8\xFF\xE1") || input_starts_with(in, "\xFF\xD8\xFF\xDB") ||
           input_starts_with(in, "\xFF\xD8\xFF\xE2") || input_starts_with(in, "\xFF\xD8\xFF\xFE");
}

/* Phones append data of any size, which may hold a depth map or a video. But lines of text and
 * then an image are a broken stream. */
static void check_appended_data(struct input *in)
{
    bool is_text = in->trailer == TRAILER_LIKELY;
    for (int byte, last = 0; (byte = input_next(in)) != EOF; last = byte, in->at++) {
        if (is_text && (is_line_end(last) ? recognise(in) != NULL : starts_netpbm(in)))
            fail_at(in->name, 0,
                    "there is text before the image at byte %lld; is a program "
                    "printing into the stream?",
                    (long long)input_position(in));
        if ((byte == UINT8_MAX || byte == 0x89) && starts_photograph(in)) {
            warning("%s: a picture at byte %lld, in the data after the last frame, is ignored "
                    "with all that follows",
                    in->name, (long long)input_position(in));
            return;
        }
        is_text &= byte >= ' ' || is_space(byte);
    }
}

/* A stray message is harmless, but more than that may be frames that would be lost. */
static void check_trailer(struct input *in)
{
    enum { LONGEST_MESSAGE = 1024 };
    size_t count = input_peek(in, LONGEST_MESSAGE);
    if (count == 0)
        return;
    const uint8_t *rest = input_bytes(in);
    bool hides_frame = count >= LONGEST_MESSAGE || (count == 1 && rest[0] == 'P');
    for (size_t i = 0; i + 2 < count; i++)
        hides_frame |= is_netpbm_magic(rest + i);
    if (hides_frame)
        fail_at(in->name, 0,
                "what follows the image at byte %lld is not another image; is its header's size "
                "wrong, or is a program printing into the stream?",
                (long long)input_position(in));
    warning("%s: %zu bytes after the last image are ignored", in->name, count);
}

struct image_stream stream_begin(const char *const *paths, int count)
{
    static const char *const standard_input[] = { "-" };
    return (struct image_stream){ .paths = count ? paths : standard_input,
                                  .path_count = MAX(count, 1),
                                  .frame = -1 };
}

void stream_close(struct image_stream *stream)
{
    if (stream->in)
        input_close(stream->in);
    stream->in = NULL;
}

struct source *stream_next(struct image_stream *stream)
{
    image_reader *read = stream->in ? recognise_further(stream->in) : NULL;
    if (stream->in && !read) {
        if (stream->in->trailer == TRAILER_NONE)
            check_trailer(stream->in);
        else
            check_appended_data(stream->in);
        stream_close(stream);
    }
    if (!read) {
        if (stream->next_path == stream->path_count)
            return NULL;
        stream->in = input_open(stream->paths[stream->next_path++]);
        stream->frames_in_file = 0;
        read = recognise_first(stream->in);
    }
    stream->frame++;
    stream->frames_in_file++;
    stream->in->trailer = TRAILER_NONE;
    struct source *frame = read(stream->in);
    frame->info.file = stream->in->name;
    return frame;
}

const char *stream_still_name(struct image_stream *stream)
{
    struct input *in = stream->in;
    return in->size >= 0 && stream->frames_in_file == 1 && !recognise_further(in) ? in->path : NULL;
}

struct image image_load(const char *path)
{
    struct image_stream stream = stream_begin(&path, 1);
    struct image image = source_to_image(stream_next(&stream));
    frame_end();
    stream_close(&stream);
    return image;
}

bool is_readable_image(const char *path)
{
    struct input *in = input_open(path);
    bool known = recognise(in) != NULL;
    input_close(in);
    return known;
}
