/* PNG, with each band filtered and compressed apart, so that all threads take part. */
#include "image/image.h"
#include "io/binary.h"
#include "io/deflate.h"
#include "io/image_formats.h"

#include <limits.h>
#include <zlib.h>

enum { BAND_BYTES = 256 << 10, BEFORE_DATA = 8, AFTER_DATA = 4 };
enum { FILTER_SUB = 1, FILTER_UP, FILTER_AVERAGE };

struct piece {
    uint8_t *chunk;
    size_t size, plain_size;
    uLong adler;
};

struct encoder {
    struct output *out;
    struct piece *pieces;
    int band_rows;
    uLong adler; /* of the pieces that are written */
};

static void put_word(uint8_t *to, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        to[i] = (uint8_t)(value >> (24 - 8 * i));
}

/* Puts the rest round data that starts at chunk + BEFORE_DATA. Returns the whole size. */
static size_t seal_chunk(uint8_t *chunk, const char *type, size_t size)
{
    put_word(chunk, (uint32_t)size);
    memcpy(chunk + 4, type, 4);
    put_word(chunk + BEFORE_DATA + size, (uint32_t)crc32_z(0, chunk + 4, size + 4));
    return BEFORE_DATA + size + AFTER_DATA;
}

static void write_short_chunk(struct output *out, const char *type, const void *data, size_t size)
{
    uint8_t chunk[BEFORE_DATA + sizeof "Comment" + KIND_TAG_BYTES + AFTER_DATA];
    memcpy(chunk + BEFORE_DATA, data, size);
    output_write(out, chunk, seal_chunk(chunk, type, size));
}

/* Takes off the mean of two neighbours, and returns the sum of the sizes of what is left. */
static unsigned subtract(uint8_t *restrict out, const uint8_t *row, const uint8_t *one,
                         const uint8_t *other, size_t count)
{
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (uint8_t)(row[i] - (one[i] + other[i]) / 2);
        sum += abs((uint8_t)(out[i] ^ 128) - 128);
    }
    return sum;
}

/* Paeth's filter is left out, since it is slow to undo. */
static void filter_row(uint8_t *out, uint8_t *spare, const struct source *in, int y)
{
    static const uint8_t zeros[8];
    size_t bytes = row_bytes(&in->info), step = in->info.channels * sample_bytes(in->info.type);
    const uint8_t *row = in->row[y], *above = in->row[MAX(y - 1, 0)];
    unsigned least = UINT_MAX;
    out++;
    for (int filter = y ? FILTER_AVERAGE : FILTER_SUB; filter >= FILTER_SUB && least; filter--) {
        bool by_left = filter != FILTER_UP, by_above = filter != FILTER_SUB;
        unsigned sum =
            subtract(spare, row, by_left ? zeros : above, by_above ? above : zeros, step);
        sum += subtract(spare + step, row + step, by_left ? row : above + step,
                        by_above ? above + step : row, bytes - step);
        if (sum <= least) {
            least = sum;
            out[-1] = (uint8_t)filter;
            memcpy(out, spare, bytes);
        }
    }
    for (size_t i = 0; in->info.type == SAMPLE_U16 && needs_swap(true) && i < bytes; i += 2) {
        uint8_t low = out[i];
        out[i] = out[i + 1];
        out[i + 1] = low;
    }
}

static void encode_band(const struct source *self, struct span rows)
{
    static const uint8_t zlib_header[] = { 0x78, 0x5E };
    const struct encoder *encoder = self->state;
    struct piece *piece = &encoder->pieces[rows.begin / encoder->band_rows];
    size_t stride = 1 + row_bytes(&self->info), size = rows.begin ? 0 : sizeof zlib_header;
    piece->plain_size = stride * (rows.end - rows.begin);
    uint8_t *plain = scratch_alloc(piece->plain_size), *spare = scratch_alloc(stride);
    for (int y = rows.begin; y < rows.end; y++)
        filter_row(plain + (y - rows.begin) * stride, spare, self->input, y);
    piece->adler = adler32_z(1, plain, piece->plain_size);
    piece->chunk = xmalloc(BEFORE_DATA + size + deflate_piece_room(piece->plain_size) + AFTER_DATA);
    memcpy(piece->chunk + BEFORE_DATA, zlib_header, size);
    size += deflate_piece(piece->chunk + BEFORE_DATA + size, plain, piece->plain_size,
                          rows.end == self->info.height);
    piece->size = seal_chunk(piece->chunk, "IDAT", size);
}

static void write_band(void *context, const struct source *source, struct span rows)
{
    (void)source;
    struct encoder *encoder = context;
    struct piece *piece = &encoder->pieces[rows.begin / encoder->band_rows];
    output_write(encoder->out, piece->chunk, piece->size);
    encoder->adler = adler32_combine(encoder->adler, piece->adler, (z_off_t)piece->plain_size);
    free(piece->chunk);
}

static void write_header(struct output *out, const struct image_info *info)
{
    static const uint8_t color_types[] = { 0, 4, 2, 6 };
    uint8_t header[13] = { [8] = (uint8_t)(8 * sample_bytes(info->type)),
                           color_types[info->channels - 1] };
    put_word(header, info->width);
    put_word(header + 4, info->height);
    output_write(out, "\x89PNG\r\n\x1A\n", 8);
    write_short_chunk(out, "IHDR", header, sizeof header);
    char text[sizeof "Comment" + KIND_TAG_BYTES] = "Comment", *tag = text + sizeof "Comment";
    if (kind_to_tag(info, tag))
        write_short_chunk(out, "tEXt", text, sizeof "Comment" + strlen(tag));
}

void png_write(struct output *out, struct source *source)
{
    const struct image_info *info = &source->info;
    int bands = divide_up(info->height, (int)(BAND_BYTES / row_bytes(info)) + 1);
    struct encoder encoder = { out, frame_alloc(bands * sizeof *encoder.pieces),
                               divide_up(info->height, bands), 1 };
    write_header(out, info);
    source_drain(source_new(&(struct stage){ .info = *info,
                                             .input = source,
                                             .run = encode_band,
                                             .state = &encoder,
                                             .margin = 1,
                                             .band_rows = encoder.band_rows,
                                             .borrows = true,
                                             .costly = bands > 1 }),
                 write_band, &encoder);
    uint8_t checksum[4];
    put_word(checksum, (uint32_t)encoder.adler);
    write_short_chunk(out, "IDAT", checksum, sizeof checksum);
    write_short_chunk(out, "IEND", "", 0);
}
