/* Radiance RGBE pictures: three mantissas share an exponent, and rows are run-length coded. */
#include "base/fail.h"
#include "base/text.h"
#include "image/orient.h"
#include "io/image_formats.h"

#include <math.h>

enum { SHORTEST_CODED = 8, LONGEST_CODED = 0x7fff, RUN_FLAG = 128, EXPONENT_BIAS = 128 + 8 };

struct decoder {
    struct input *in;
    float scale[256]; /* by exponent byte */
};

static void read_coded_plane(struct input *in, uint8_t *pixels, int width)
{
    for (int x = 0; x < width;) {
        uint8_t code, bytes[RUN_FLAG];
        input_read(in, &code, 1);
        bool repeats = code > RUN_FLAG;
        int count = repeats ? code - RUN_FLAG : code;
        if (count == 0 || count > width - x)
            fail_at(in->name, 0, "bad Radiance data: a run does not fit its row");
        input_read(in, bytes, repeats ? 1 : count);
        for (int i = 0; i < count; i++)
            pixels[4 * (size_t)x++] = bytes[repeats ? 0 : i];
    }
}

/* Whole pixels, where (1, 1, 1, n) repeats the last one; successive counts gain 8 bits each. */
static void read_flat_row(struct input *in, uint8_t (*pixels)[4], int width)
{
    for (int x = 1, shift = 0; x < width;) {
        input_read(in, pixels[x], 4);
        if (memcmp(pixels[x], "\1\1\1", 3) != 0) {
            x++;
            shift = 0;
            continue;
        }
        int64_t count = (int64_t)pixels[x][3] << shift;
        if (count > width - x || shift > 16)
            fail_at(in->name, 0, "bad Radiance data: a run does not fit its row");
        for (shift += 8; count-- > 0; x++)
            memcpy(pixels[x], pixels[x - 1], 4);
    }
}

static void decode_band(const struct source *self, struct span rows)
{
    const struct decoder *decoder = self->state;
    int width = self->info.width;
    uint8_t(*pixels)[4] = scratch_alloc(4 * (size_t)width), *first = pixels[0];
    for (int y = rows.begin; y < rows.end; y++) {
        input_read(decoder->in, first, 4);
        if (width < SHORTEST_CODED || width > LONGEST_CODED || first[0] != 2 || first[1] != 2 ||
            first[2] >= RUN_FLAG)
            read_flat_row(decoder->in, pixels, width);
        else if ((first[2] << 8 | first[3]) != width)
            fail_at(decoder->in->name, 0, "bad Radiance data: row %d has the wrong length", y);
        else
            for (int c = 0; c < 4; c++)
                read_coded_plane(decoder->in, first + c, width);
        float *out = (float *)self->row[y];
        for (int x = 0; x < width; x++)
            for (int c = 0; c < 3; c++)
                out[3 * x + c] = (float)pixels[x][c] * decoder->scale[pixels[x][3]];
    }
}

static const char *header_line(struct input *in)
{
    const char *line = input_line(in);
    if (!line)
        fail_at(in->name, 0, "truncated: the data ends inside the Radiance header");
    return line;
}

/* Reads "-Y 480" or the like. */
static const char *scan_axis(const char *text, const char **axis, int64_t *size)
{
    *axis = text = skip_blanks(text);
    if ((text[0] != '-' && text[0] != '+') || (text[1] != 'X' && text[1] != 'Y'))
        return NULL;
    return scan_integer(skip_blanks(text + 2), size);
}

struct source *radiance_read(struct input *in)
{
    const char *line, *slow, *fast;
    while (*(line = header_line(in)))
        if (strncmp(line, "FORMAT=", 7) == 0 && !strstr(line, "32-bit_rle_rgbe"))
            fail_at(in->name, 0, "Radiance %s is not RGBE; convert it with `ra_xyze -r`", line);
    int64_t width, height;
    line = scan_axis(header_line(in), &slow, &height);
    if (!line || !scan_axis(line, &fast, &width) || slow[1] == fast[1])
        fail_at(in->name, 0, "bad Radiance header: expected a size such as '-Y 480 +X 640'");
    check_image_size(in->name, width, height, 3);
    const char *x = slow[1] == 'X' ? slow : fast, *y = slow[1] == 'X' ? fast : slow;
    int orientation = (x == slow ? ORIENT_TRANSPOSE : 0) | (*x == '-' ? ORIENT_FLIP_X : 0) |
                      (*y == '+' ? ORIENT_FLIP_Y : 0);
    if (in->after_cr && input_next(in) == '\n')
        input_take(in);

    struct decoder *decoder = frame_alloc(sizeof *decoder);
    decoder->in = in;
    for (int exponent = 1; exponent < 256; exponent++)
        decoder->scale[exponent] = ldexpf(1, exponent - EXPONENT_BIAS);
    struct stage stage = { .info = picture_info((int)width, (int)height, 3, DEPTH_FLOAT),
                           .run = decode_band,
                           .state = decoder,
                           .sequential = true };
    stage.info.kind = KIND_RADIANCE;
    return orient(source_new(&stage), (enum orientation)orientation);
}

static void encode_pixel(uint8_t rgbe[4], const float rgb[3])
{
    float largest = fmaxf(fmaxf(rgb[0], rgb[1]), rgb[2]);
    if (!(rgb[0] >= 0 && rgb[1] >= 0 && rgb[2] >= 0))
        WARN_ONCE("negative and unknown values become 0 in Radiance HDR; pfm keeps them");
    int exponent = -128;
    if (largest > 1e-32F)
        frexpf(fminf(largest, 1e38F) * (256 / 255.5F), &exponent); /* leaves room to round up */
    for (int c = 0; c < 3; c++)
        rgbe[c] = exponent > -128 && rgb[c] > 0
                      ? (uint8_t)fminf(ldexpf(rgb[c], 8 - exponent) + 0.5F, UINT8_MAX)
                      : 0;
    rgbe[3] = (uint8_t)(exponent + 128);
}

static int run_length(const uint8_t *plane, int x, int width, int longest)
{
    int length = 1;
    while (length < longest && x + length < width &&
           plane[4 * (size_t)(x + length)] == plane[4 * (size_t)x])
        length++;
    return length;
}

static uint8_t *code_plane(uint8_t *out, const uint8_t *plane, int width)
{
    enum { WORTH_A_RUN = 4 };
    for (int x = 0; x < width;) {
        int length = run_length(plane, x, width, RUN_FLAG - 1);
        uint8_t *code = out++;
        if (length >= WORTH_A_RUN) {
            *code = (uint8_t)(RUN_FLAG + length);
            *out++ = plane[4 * (size_t)x];
            x += length;
            continue;
        }
        for (*code = 0; *code < RUN_FLAG && x < width; ++*code) {
            if (run_length(plane, x, width, WORTH_A_RUN) == WORTH_A_RUN)
                break;
            *out++ = plane[4 * (size_t)x++];
        }
    }
    return out;
}

static void write_band(void *out, const struct source *source, struct span rows)
{
    int width = source->info.width;
    uint8_t *pixels = scratch_alloc(4 * (size_t)width),
            *coded = scratch_alloc(8 * (size_t)width + 4);
    for (int y = rows.begin; y < rows.end; y++) {
        for (size_t x = 0; x < (size_t)width; x++)
            encode_pixel(pixels + 4 * x, (const float *)source->row[y] + 3 * x);
        if (width < SHORTEST_CODED || width > LONGEST_CODED) {
            output_write(out, pixels, 4 * (size_t)width);
            continue;
        }
        uint8_t *end =
            mempcpy(coded, (uint8_t[]){ 2, 2, (uint8_t)(width >> 8), (uint8_t)width }, 4);
        for (int c = 0; c < 4; c++)
            end = code_plane(end, pixels + c, width);
        output_write(out, coded, (size_t)(end - coded));
    }
}

void radiance_write(struct output *out, struct source *source)
{
    output_printf(out, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", source->info.height,
                  source->info.width);
    source_drain(source, write_band, out);
}
