/* JPEG through libjpeg-turbo, turned upright by its EXIF orientation. */
#include "io/jpeg.h"

#include "base/fail.h"
#include "image/orient.h"
#include "io/binary.h"
#include "io/image_formats.h"
#include "io/trailer.h"

#include <jerror.h>
#include <jpeglib.h>
#include <libexif/exif-data.h>
#include <math.h>

enum { MAX_COMPANIONS = 32 };

struct decoder {
    struct jpeg_decompress_struct jpeg; /* first, so that libjpeg's pointer is also ours */
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr feed;
    struct input *in;
    /* Previews and gain maps that follow the picture, and are not further frames. */
    size_t companion_bytes[MAX_COMPANIONS];
    int companion_count;
    double focal; /* from EXIF, as a multiple of the diagonal, or 0 */
};

static _Thread_local struct {
    const struct source *frame;
    double focal;
} latest;

static void report_error(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    fail_at(jpeg->client_data, 0, "%s: %s", jpeg->is_decompressor ? "bad JPEG" : "cannot write",
            message);
}

/* libjpeg only warns of damage and invents the missing pixels. */
static void report_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL)
        return;
    if (code != JWRN_EXTRANEOUS_DATA && code != JWRN_ADOBE_XFORM)
        report_error(jpeg);
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    WARN_ONCE("%s: %s", (const char *)jpeg->client_data, message);
}

static struct jpeg_error_mgr *strict_errors(struct jpeg_error_mgr *errors)
{
    jpeg_std_error(errors);
    errors->error_exit = report_error;
    errors->emit_message = report_message;
    return errors;
}

static boolean lend_bytes(j_decompress_ptr jpeg)
{
    struct input *in = ((struct decoder *)jpeg)->in;
    jpeg->src->bytes_in_buffer = input_peek(in, 1);
    jpeg->src->next_input_byte = input_bytes(in);
    if (!jpeg->src->bytes_in_buffer)
        fail_at(in->name, 0, "truncated: the data ends before the image does");
    in->at = in->end;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count)
{
    for (; count > (long)jpeg->src->bytes_in_buffer; lend_bytes(jpeg))
        count -= (long)jpeg->src->bytes_in_buffer;
    jpeg->src->next_input_byte += MAX(count, 0);
    jpeg->src->bytes_in_buffer -= MAX(count, 0);
}

static void start_lending(j_decompress_ptr jpeg)
{
    lend_bytes(jpeg);
}

/* Editors drop companions but keep their index, so only a JPEG of the listed size is one. */
static bool skip_companion(struct input *in, size_t size)
{
    skip_padding(in);
    if (size < 4 || !input_starts_with(in, "\xFF\xD8") || input_peek(in, size) < size)
        return false;
    const uint8_t *bytes = input_bytes(in), *last = bytes + size - 1;
    while (*last == 0 || *last == UINT8_MAX)
        last--;
    if (memcmp(last - 1, "\xFF\xD9", 2) != 0)
        return false;
    in->at += size;
    return true;
}

static void take_back_bytes(j_decompress_ptr jpeg)
{
    const struct decoder *decoder = (struct decoder *)jpeg;
    struct input *in = decoder->in;
    in->at -= jpeg->src->bytes_in_buffer;
    int skipped = 0;
    while (skipped < decoder->companion_count &&
           skip_companion(in, decoder->companion_bytes[skipped]))
        skipped++;
    in->trailer = skipped < decoder->companion_count ? TRAILER_COMPANIONS : TRAILER_LIKELY;
}

static void destroy_decoder(void *jpeg)
{
    jpeg_destroy_decompress(jpeg);
    latest.frame = NULL;
}

/* 0 if the tag is absent or is no number. */
static double exif_number(ExifData *exif, ExifIfd directory, ExifTag tag)
{
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[directory], tag);
    ExifByteOrder order = exif_data_get_byte_order(exif);
    if (!entry || entry->size < exif_format_get_size(entry->format))
        return 0;
    if (entry->format == EXIF_FORMAT_RATIONAL) {
        ExifRational ratio = exif_get_rational(entry->data, order);
        return ratio.denominator ? (double)ratio.numerator / ratio.denominator : 0;
    }
    if (entry->format == EXIF_FORMAT_LONG)
        return exif_get_long(entry->data, order);
    return entry->format == EXIF_FORMAT_SHORT ? exif_get_short(entry->data, order) : 0;
}

/* The sensor's size follows from its pixels' pitch, or from the equivalent on 36 x 24 mm film. */
static double exif_focal(ExifData *exif, const struct jpeg_decompress_struct *jpeg)
{
    double on_film = exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM);
    if (on_film > 0)
        return on_film / hypot(36, 24);
    double unit = exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT);
    double millimetres = unit == 3 ? 10 : unit == 4 ? 1 : 25.4;
    double diagonal = hypot(exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION),
                            exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION));
    return exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH) *
           exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_PLANE_X_RESOLUTION) / millimetres /
           (diagonal > 0 ? diagonal : hypot(jpeg->image_width, jpeg->image_height));
}

/* Returns the orientation's code. */
static int read_exif(struct decoder *decoder, const struct jpeg_marker_struct *marker)
{
    ExifData *exif = exif_data_new_from_data(marker->data, marker->data_length);
    if (!exif)
        fail("out of memory");
    double orientation = exif_number(exif, EXIF_IFD_0, EXIF_TAG_ORIENTATION);
    decoder->focal = exif_focal(exif, &decoder->jpeg);
    exif_data_unref(exif);
    return (int)fmin(orientation, UINT16_MAX);
}

/* The Multi-Picture Format's index is a TIFF directory, in which one tag leads to an entry of 16
 * bytes for each picture. The first entry is the main picture's. */
static void list_companions(struct decoder *decoder, const uint8_t *tiff, size_t size)
{
    enum { TAG_BYTES = 12, ENTRY_BYTES = 16, ENTRIES_TAG = 0xB002 };
    bool big_endian = tiff[0] == 'M';
    size_t at = load_unsigned(tiff + 4, 4, big_endian) + 2;
    size_t tags = at <= size ? load_unsigned(tiff + at - 2, 2, big_endian) : 0;
    for (; tags > 0 && at + TAG_BYTES <= size; tags--, at += TAG_BYTES) {
        if (load_unsigned(tiff + at, 2, big_endian) != ENTRIES_TAG)
            continue;
        size_t entry = load_unsigned(tiff + at + 8, 4, big_endian);
        size_t end = MIN(entry + load_unsigned(tiff + at + 4, 4, big_endian), size);
        while ((entry += ENTRY_BYTES) + ENTRY_BYTES <= end &&
               decoder->companion_count < MAX_COMPANIONS)
            decoder->companion_bytes[decoder->companion_count++] =
                load_unsigned(tiff + entry + 4, 4, big_endian);
    }
}

static enum orientation read_markers(struct decoder *decoder)
{
    static const enum orientation by_exif[] = {
        ORIENT_SAME,      ORIENT_SAME,      ORIENT_FLIP_X,     ORIENT_HALF_TURN,     ORIENT_FLIP_Y,
        ORIENT_TRANSPOSE, ORIENT_CLOCKWISE, ORIENT_TRANSVERSE, ORIENT_ANTICLOCKWISE,
    };
    int code = 0;
    for (jpeg_saved_marker_ptr marker = decoder->jpeg.marker_list; marker; marker = marker->next) {
        if (marker->data_length >= 6 && memcmp(marker->data, "Exif\0", 6) == 0 && !code)
            code = read_exif(decoder, marker);
        if (marker->data_length >= 12 && memcmp(marker->data, "MPF", 4) == 0)
            list_companions(decoder, marker->data + 4, marker->data_length - 4);
    }
    return code < COUNT(by_exif) ? by_exif[code] : ORIENT_SAME;
}

static void decode_band(const struct source *self, struct span rows)
{
    j_decompress_ptr jpeg = self->state;
    uint8_t *inks =
        jpeg->output_components == 4 ? scratch_alloc(4 * (size_t)self->info.width) : NULL;
    int flip = jpeg->saw_Adobe_marker ? 0 : UINT8_MAX; /* Adobe stores inks inverted */
    for (int y; (y = (int)jpeg->output_scanline) < rows.end;) {
        jpeg_read_scanlines(jpeg, inks ? &inks : self->row + y, inks ? 1 : rows.end - y);
        for (int x = 0; inks && x < self->info.width; x++)
            for (int c = 0; c < 3; c++)
                self->row[y][3 * x + c] =
                    (uint8_t)(((inks[4 * x + c] ^ flip) * (inks[4 * x + 3] ^ flip) + 127) / 255);
    }
    if (rows.end == self->info.height)
        jpeg_finish_decompress(jpeg);
}

struct source *jpeg_read(struct input *in)
{
    struct decoder *decoder = frame_alloc(sizeof *decoder);
    j_decompress_ptr jpeg = &decoder->jpeg;
    decoder->in = in;
    jpeg->err = strict_errors(&decoder->errors);
    jpeg->client_data = (void *)in->name;
    jpeg_create_decompress(jpeg);
    frame_defer(destroy_decoder, jpeg);
    decoder->feed = (struct jpeg_source_mgr){ .init_source = start_lending,
                                              .fill_input_buffer = lend_bytes,
                                              .skip_input_data = skip_bytes,
                                              .resync_to_restart = jpeg_resync_to_restart,
                                              .term_source = take_back_bytes };
    jpeg->src = &decoder->feed;
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, 1024);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        fail_at(in->name, 0, "a JPEG of %d components has no known colours", jpeg->num_components);

    struct image_info info = picture_info((int)jpeg->image_width, (int)jpeg->image_height,
                                          MIN(jpeg->num_components, 3), UINT8_MAX);
    enum orientation orientation = read_markers(decoder);
    if (jpeg_has_multiple_scans(jpeg) || orientation != ORIENT_SAME)
        check_holdable(in->name, &info);
    /* libjpeg reserves all of such a picture, and Huffman's code takes a bit for each block. */
    int64_t blocks = (int64_t)jpeg->comp_info->width_in_blocks * jpeg->comp_info->height_in_blocks;
    if (jpeg_has_multiple_scans(jpeg) && !jpeg->arith_code && in->size >= 0 &&
        blocks / 8 > in->size)
        fail_at(in->name, 0, "truncated: the file is too short for a JPEG of %dx%d", info.width,
                info.height);
    jpeg_start_decompress(jpeg);
    struct stage stage = { .info = info, .run = decode_band, .state = jpeg, .sequential = true };
    struct source *frame = orient(source_new(&stage), orientation);
    latest.frame = frame;
    latest.focal = decoder->focal * hypot(info.width, info.height);
    return frame;
}

double jpeg_focal_length(const struct source *frame)
{
    return frame == latest.frame ? latest.focal : 0;
}

static void encode_band(void *jpeg, const struct source *source, struct span rows)
{
    jpeg_write_scanlines(jpeg, source->row + rows.begin, rows.end - rows.begin);
}

void jpeg_write(struct output *out, struct source *source, int quality)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = { .err = strict_errors(&errors),
                                         .client_data = (void *)out->name };
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, out->file);
    jpeg.image_width = source->info.width;
    jpeg.image_height = source->info.height;
    jpeg.input_components = source->info.channels;
    jpeg.in_color_space = source->info.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, quality, TRUE);
    if (quality >= 90) /* halved chroma would then be the largest error */
        jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&jpeg, TRUE);
    source_drain(source, encode_band, &jpeg);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}
