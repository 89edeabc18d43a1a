/* PBM, PGM, PPM and PAM. libnetpbm parses headers and plain rasters; raw rasters move in bulk. */
#include "base/fail.h"
#include "base/text.h"
#include "io/image_formats.h"
#include "io/raster.h"

#include <endian.h>
#include <netpbm/pam.h>

struct netpbm {
    struct input *in;
    struct pam pam;
    bool ended, is_pam;
    /* What libnetpbm does not report about a header: */
    bool in_header;
    int crlf_lines, lf_lines;
    uint8_t last_byte;
    int comment_length; /* -1 outside a comment */
    char comment[KIND_TAG_BYTES];
    struct image_info tagged;
};

static _Thread_local const struct netpbm *parsing;

static void report_error(const char *message)
{
    const char *part = parsing->in_header ? "header" : "raster";
    if (parsing->ended && strcasestr(message, "EOF"))
        fail_at(parsing->in->name, 0, "truncated: the data ends inside the Netpbm %s", part);
    fail_at(parsing->in->name, 0, "bad Netpbm %s: %s", part, message);
}

static void watch_header(struct netpbm *file, uint8_t byte)
{
    if (byte == '\n')
        ++*(file->last_byte == '\r' ? &file->crlf_lines : &file->lf_lines);
    bool after_digit = is_digit(file->last_byte);
    file->last_byte = byte;
    if (file->comment_length < 0) {
        file->comment_length = byte == '#' ? 0 : -1;
        /* libnetpbm takes any byte as the end of a number, and so reads 37.0 as 37 and 0. */
        if (after_digit && !file->is_pam && !is_digit(byte) && !is_space(byte) && byte != '#')
            fail_at(file->in->name, 0,
                    "bad Netpbm header: width, height and maxval must be whole numbers");
    } else if (is_line_end(byte)) {
        file->comment[file->comment_length] = 0;
        kind_from_tag(&file->tagged, file->comment);
        file->comment_length = -1;
    } else if (file->comment_length < KIND_TAG_BYTES - 1) {
        file->comment[file->comment_length++] = (char)byte;
    }
}

/* Hands libnetpbm one word at a time, so that stdio never reads into what follows. */
static ssize_t read_word(void *context, char *to, size_t room)
{
    struct netpbm *file = context;
    size_t count = 0;
    for (int byte = 0; count < room && !is_space(byte); to[count++] = (char)byte) {
        byte = input_take(file->in);
        if (byte == EOF && file->ended)
            break;
        if (byte == EOF) { /* libnetpbm wants white space after the last number */
            file->ended = true;
            byte = '\n';
        }
        if (file->in_header)
            watch_header(file, (uint8_t)byte);
    }
    return (ssize_t)count;
}

static void close_words(void *stream)
{
    fclose(stream);
}

static void read_plain_band(const struct source *self, struct span rows)
{
    struct netpbm *file = self->state;
    size_t channels = self->info.channels;
    parsing = file;
    tuple *pixels = pnm_allocpamrow(&file->pam);
    for (int y = rows.begin; y < rows.end; y++) {
        pnm_readpamrow(&file->pam, pixels);
        for (size_t i = 0; i < row_samples(&self->info); i++) {
            sample value = pixels[i / channels][i % channels];
            if (self->info.type == SAMPLE_U8)
                self->row[y][i] = (uint8_t)value;
            else
                ((uint16_t *)self->row[y])[i] = (uint16_t)value;
        }
    }
    pnm_freepamrow(pixels);
}

static void unpack_bits(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *bits = self->input->row[y];
        uint8_t *out = self->row[y];
        for (int x = 0, width = self->info.width; x < width; x++)
            out[x] = ~bits[x >> 3] >> (7 - (x & 7)) & 1;
    }
}

static void pack_bits(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in = self->input->row[y];
        uint8_t *bits = self->row[y];
        int last = self->info.width - 1, spare = 8 * (last + 1) - self->input->info.width;
        for (int i = 0; i <= last; i++, in += 8) {
            uint64_t eight;
            memcpy(&eight, in, sizeof eight);
            /* The product gathers the lowest bit of each byte in its own top byte. */
            bits[i] = (uint8_t)((~le64toh(eight) & 0x0101010101010101) * 0x8040201008040201 >> 56);
        }
        bits[last] &= UINT8_MAX << spare;
    }
}

static struct image_info packed_info(const struct image_info *info)
{
    return picture_info(divide_up(info->width, 8), info->height, 1, UINT8_MAX);
}

static struct image_info describe(const struct netpbm *file)
{
    const struct pam *pam = &file->pam;
    check_image_size(file->in->name, pam->width, pam->height, pam->depth);
    struct image_info info = file->tagged;
    info.width = pam->width;
    info.height = pam->height;
    info.channels = (int)pam->depth;
    info.bitmap = PAM_FORMAT_TYPE(pam->format) == PBM_TYPE;
    info.alpha = (pam->depth == 2 || pam->depth == 4) &&
                 (!pam->tuple_type[0] || strstr(pam->tuple_type, "_ALPHA"));
    return with_depth(info, (int)pam->maxval);
}

/* One byte ends a header, so after CR an LF is the first sample, unless the file shows otherwise.
 */
static void skip_stray_line_feed(const struct netpbm *file, int64_t raster_bytes)
{
    struct input *in = file->in;
    if (file->last_byte != '\r' || file->lf_lines || !file->crlf_lines || input_next(in) != '\n' ||
        in->size - input_position(in) == raster_bytes)
        return;
    input_take(in);
    WARN_ONCE("%s: the header ends in CRLF; its LF is skipped, not read as a sample", in->name);
}

struct source *netpbm_read(struct input *in)
{
    struct netpbm *file = frame_alloc(sizeof *file);
    *file = (struct netpbm){
        .in = in, .is_pam = input_starts_with(in, "P7"), .in_header = true, .comment_length = -1
    };
    FILE *words = fopencookie(file, "r", (cookie_io_functions_t){ .read = read_word });
    if (!words)
        fail("out of memory");
    frame_defer(close_words, words);
    pm_init(program_name, 0);
    pm_setusererrormsgfn(report_error);
    parsing = file;
    /* PAM_STRUCT_SIZE says the same, but by following a null pointer. */
    pnm_readpaminit(words, &file->pam,
                    offsetof(struct pam, tuple_type) + sizeof file->pam.tuple_type);
    file->in_header = false;

    struct image_info info = describe(file);
    int format = file->pam.format;
    if (format == PBM_FORMAT || format == PGM_FORMAT || format == PPM_FORMAT)
        return source_new(&(struct stage){
            .info = info, .run = read_plain_band, .state = file, .sequential = true });

    struct image_info stored = info.bitmap ? packed_info(&info) : info;
    skip_stray_line_feed(file, (int64_t)row_bytes(&stored) * stored.height);
    struct source *raw = raster_read(in, &stored, (struct raster_layout){ .big_endian = true });
    if (!info.bitmap)
        return raw;
    return source_new(&(struct stage){ .info = info, .input = raw, .run = unpack_bits });
}

static void write_magic(struct output *out, int number, const struct image_info *info)
{
    char tag[KIND_TAG_BYTES];
    output_printf(out, "P%d\n", number);
    if (kind_to_tag(info, tag))
        output_printf(out, "# %s\n", tag);
}

void pam_write(struct output *out, struct source *source)
{
    const struct image_info *info = &source->info;
    int colors = color_channels(info);
    const char *model = colors == 3         ? "RGB"
                        : colors != 1       ? "DATA"
                        : info->maxval == 1 ? "BLACKANDWHITE"
                                            : "GRAYSCALE";
    write_magic(out, 7, info);
    output_printf(out, "WIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s%s\nENDHDR\n",
                  info->width, info->height, info->channels, info->maxval, model,
                  info->alpha ? "_ALPHA" : "");
    raster_write(out, source, (struct raster_layout){ .big_endian = true });
}

void netpbm_write(struct output *out, struct source *source)
{
    const struct image_info *info = &source->info;
    if (info->channels != 1 && info->channels != 3) {
        pam_write(out, source);
        return;
    }
    if (info->bitmap && info->channels == 1) {
        write_magic(out, 4, info);
        output_printf(out, "%d %d\n", info->width, info->height);
        source = source_new(
            &(struct stage){ .info = packed_info(info), .input = source, .run = pack_bits });
    } else {
        write_magic(out, info->channels == 1 ? 5 : 6, info);
        output_printf(out, "%d %d\n%d\n", info->width, info->height, info->maxval);
    }
    raster_write(out, source, (struct raster_layout){ .big_endian = true });
}
