/* NumPy arrays of shape (height, width) or (height, width, channels). The format has no room for a
 * kind, so the type implies one: see lightpipe-images(5). */
#include "base/fail.h"
#include "base/text.h"
#include "image/orient.h"
#include "io/image_formats.h"
#include "io/raster.h"

#include <float.h>
#include <math.h>

enum { LONGEST_HEADER = 1 << 16, LARGEST_EXACT_FLOAT = 1 << 24 };

struct array {
    struct input *in;
    char number_class; /* 'b', 'u', 'i' or 'f' */
    size_t size;
    bool big_endian, fortran_order;
    struct image_info info;
};

static const char *value_of(const struct input *in, const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at || !(at = strchr(at, ':')))
        fail_at(in->name, 0, "bad NumPy header: '%s' is missing", key);
    return skip_blanks(at + 1);
}

static void parse_type(struct array *array, const char *text)
{
    bool simple = strnlen(text, 5) == 5 && text[0] == text[4] && strchr("<>|=", text[1]) &&
                  strchr("buif", text[2]) && strchr(text[2] == 'f' ? "248" : "1248", text[3]);
    if (!simple)
        fail_at(array->in->name, 0, "NumPy type %.*s is not a plain integer or float",
                quotable_length(text), text);
    array->big_endian = text[1] == '>';
    array->number_class = text[2];
    array->size = (size_t)(text[3] - '0');
}

static void parse_shape(struct array *array, const char *text)
{
    int64_t shape[4] = { 1, 1, 1, 1 };
    int rank = 0;
    for (const char *end; *text && rank < 4; text = skip_blanks(end + (*end == 'L')), rank++)
        if (!(end = scan_integer(skip_blanks(text + 1), &shape[rank])))
            break;
    if (rank != 2 && rank != 3)
        fail_at(array->in->name, 0,
                "the NumPy array's shape is not (height, width) or (height, width, channels)");
    shape[2] = rank == 3 ? shape[2] : 1;
    check_image_size(array->in->name, shape[1], shape[0], shape[2]);

    bool wide_integer =
        array->number_class == 'i' || (array->number_class == 'u' && array->size > 2);
    int depth = array->number_class == 'f' || wide_integer ? DEPTH_FLOAT
                : array->size == 2                         ? UINT16_MAX
                                                           : UINT8_MAX;
    struct image_info *info = &array->info;
    *info = picture_info((int)shape[1], (int)shape[0], (int)shape[2], depth);
    if (array->number_class == 'b')
        info->kind = KIND_MASK;
    else if (wide_integer)
        info->kind = info->channels == 1 && array->size >= 4 ? KIND_LABELS : KIND_DATA;
    else if (depth == DEPTH_FLOAT && info->channels == 2)
        info->kind = KIND_FLOW;
    info->alpha &= info->kind == KIND_PICTURE;
}

static void convert_element(const struct array *array, void *row, size_t index, const void *bytes)
{
    double value = load_number(bytes, array->number_class, array->size, array->big_endian);
    if (array->info.kind == KIND_LABELS && fabs(value) > LARGEST_EXACT_FLOAT)
        fail_at(array->in->name, 0, "label %.0f is past the limit of 2^24", value);
    if (array->info.type == SAMPLE_FLOAT)
        ((float *)row)[index] = fabs(value) <= FLT_MAX ? (float)value : NAN;
    else if (array->info.type == SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((uint8_t *)row)[index] = array->number_class == 'b' && value ? UINT8_MAX : (uint8_t)value;
}

static void convert_band(const struct source *self, struct span rows)
{
    const struct array *array = self->state;
    size_t count = row_samples(&self->info);
    uint8_t *bytes = scratch_alloc(count * array->size);
    for (int y = rows.begin; y < rows.end; y++) {
        input_read(array->in, bytes, count * array->size);
        for (size_t i = 0; i < count; i++)
            convert_element(array, self->row[y], i, bytes + i * array->size);
    }
}

/* The first index varies fastest, so each channel is stored as a transposed plane. */
static struct source *read_fortran_order(const struct array *array)
{
    struct image_info info = array->info;
    info.width = array->info.height;
    info.height = array->info.width;
    struct image turned = frame_image(&info);
    uint8_t *bytes = frame_alloc((size_t)info.width * array->size);
    for (size_t c = 0; c < (size_t)info.channels; c++) {
        for (int y = 0; y < info.height; y++) {
            input_read(array->in, bytes, (size_t)info.width * array->size);
            for (size_t x = 0; x < (size_t)info.width; x++)
                convert_element(array, image_row(&turned, y), x * info.channels + c,
                                bytes + x * array->size);
        }
    }
    return orient(source_of_image(&turned), ORIENT_TRANSPOSE);
}

struct source *npy_read(struct input *in)
{
    uint8_t start[12];
    input_read(in, start, 8);
    size_t length_bytes = start[6] == 1 ? 2 : 4;
    input_read(in, start + 8, length_bytes);
    size_t length = load_unsigned(start + 8, length_bytes, false);
    if (start[6] < 1 || start[6] > 3 || length > LONGEST_HEADER)
        fail_at(in->name, 0, "bad NumPy header: version %d, %zu bytes", start[6], length);
    char *header = frame_alloc(length + 1);
    input_read(in, header, length);

    struct array array = { .in = in,
                           .fortran_order = *value_of(in, header, "fortran_order") == 'T' };
    parse_type(&array, value_of(in, header, "descr"));
    parse_shape(&array, value_of(in, header, "shape"));
    if (array.fortran_order)
        return read_fortran_order(&array);
    if (array.number_class == (array.info.type == SAMPLE_FLOAT ? 'f' : 'u') &&
        array.size == sample_bytes(array.info.type))
        return raster_read(in, &array.info,
                           (struct raster_layout){ .big_endian = array.big_endian });
    return source_new(&(struct stage){
        .info = array.info, .run = convert_band, .state = FRAME_COPY(array), .sequential = true });
}

static void write_labels(void *out, const struct source *source, struct span rows)
{
    size_t count = row_samples(&source->info);
    uint32_t *labels = scratch_alloc(count * sizeof *labels);
    for (int y = rows.begin; y < rows.end; y++) {
        for (size_t i = 0; i < count; i++)
            labels[i] = htole32((uint32_t)lrintf(((const float *)source->row[y])[i]));
        output_write(out, labels, count * sizeof *labels);
    }
}

void npy_write(struct output *out, struct source *source)
{
    static const char *const types[] = { "|u1", "<u2", "<f4" };
    enum { PREAMBLE = 10, HEADER = 128 - PREAMBLE }; /* data starts on a multiple of 64 */
    const struct image_info *info = &source->info;
    bool labels = info->kind == KIND_LABELS && info->type == SAMPLE_FLOAT;
    char header[HEADER], channels[16] = "";
    if (info->channels > 1)
        snprintf(channels, sizeof channels, ", %d", info->channels);
    snprintf(header, sizeof header,
             "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d%s), }",
             labels ? "<i4" : types[info->type], info->height, info->width, channels);
    output_printf(out, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER, 0, HEADER - 1, header);
    if (labels)
        source_drain(source, write_labels, out);
    else
        raster_write(out, source, (struct raster_layout){ .unknown = NAN });
}
