/* PNG through libpng. Samples are taken as stored: gamma and profile chunks are not applied. */
#include "base/fail.h"
#include "io/binary.h"
#include "io/image_formats.h"

#include <png.h>

enum { BEST_DEFLATE_RATIO = 1032 };

struct decoder {
    png_structp png;
    png_infop header;
};

static void report_error(png_structp png, const char *message)
{
    fail_at(png_get_error_ptr(png), 0, "bad PNG: %s", message);
}

static void report_warning(png_structp png, const char *message)
{
    WARN_ONCE("%s: %s", (const char *)png_get_error_ptr(png), message);
}

static void await_bytes(struct input *in, size_t count)
{
    if (in->size >= 0 ? in->size - input_position(in) < (int64_t)count
                      : input_peek(in, count) < count)
        fail_at(in->name, 0, "truncated: the data ends before the image does");
}

/* libpng fills a buffer of the length that a chunk claims before it reads any of it. */
static void read_bytes(png_structp png, png_bytep to, size_t count)
{
    input_read(png_get_io_ptr(png), to, count);
    if (png_get_io_state(png) & PNG_IO_CHUNK_HDR && count == 8 && memcmp(to + 4, "IDAT", 4) != 0)
        await_bytes(png_get_io_ptr(png), load_unsigned(to, 4, true));
}

static void destroy_decoder(void *context)
{
    struct decoder *decoder = context;
    png_destroy_read_struct(&decoder->png, &decoder->header, NULL);
}

static void decode_band(const struct source *self, struct span rows)
{
    const struct decoder *decoder = self->state;
    png_read_rows(decoder->png, self->row + rows.begin, NULL, rows.end - rows.begin);
    if (rows.end == self->info.height)
        png_read_end(decoder->png, NULL);
}

static struct image_info describe(const struct decoder *decoder)
{
    png_structp png = decoder->png;
    png_infop header = decoder->header;
    struct image_info info =
        picture_info((int)png_get_image_width(png, header), (int)png_get_image_height(png, header),
                     png_get_channels(png, header), (1 << png_get_bit_depth(png, header)) - 1);
    png_textp texts;
    for (int i = png_get_text(png, header, &texts, NULL); i-- > 0;)
        kind_from_tag(&info, texts[i].text);
    return info;
}

static void warn_if_animated(const struct decoder *decoder, const char *name)
{
    png_unknown_chunkp chunks;
    for (int i = png_get_unknown_chunks(decoder->png, decoder->header, &chunks); i-- > 0;)
        if (memcmp(chunks[i].name, "acTL", 4) == 0)
            WARN_ONCE("%s: only the first frame of an animated PNG is read; for all of them, use "
                      "`ffmpeg -i FILE -f image2pipe -c:v pam -`",
                      name);
}

struct source *png_read(struct input *in)
{
    struct decoder *decoder = frame_alloc(sizeof *decoder);
    png_structp png = decoder->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)in->name,
                                                            report_error, report_warning);
    png_infop header = decoder->header = png_create_info_struct(png);
    if (!header)
        fail("out of memory");
    frame_defer(destroy_decoder, decoder);
    png_set_read_fn(png, in, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Unused, and libpng complains of many that are in circulation. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "iCCP\0cHRM\0gAMA",
                                3);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_read_info(png, header);
    warn_if_animated(decoder, in->name);
    in->trailer = TRAILER_LIKELY;
    check_image_size(in->name, png_get_image_width(png, header), png_get_image_height(png, header),
                     1);
    png_set_expand(png);
    if (needs_swap(true))
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, header);

    struct image_info info = describe(decoder);
    if (passes == 1)
        return source_new(&(struct stage){
            .info = info, .run = decode_band, .state = decoder, .sequential = true });
    check_holdable(in->name, &info);
    await_bytes(in, (size_t)info.width * (size_t)info.height / 8 / BEST_DEFLATE_RATIO);
    struct image whole = frame_image(&info);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < info.height; y++)
            png_read_row(png, image_row(&whole, y), NULL);
    png_read_end(png, NULL);
    return source_of_image(&whole);
}
