#include "io/safetensors.h"

#include "base/fail.h"
#include "base/text.h"
#include "io/binary.h"
#include "io/foreign.h"

#include <inttypes.h>
#include <math.h>

enum { LENGTH_BYTES = 8, LONGEST_HEADER = 100000000 }; /* the format's own limit */

/* The first are in the order of enum tensor_type. */
static const struct {
    const char *name;
    size_t bytes;
} types[] = { { "F32", 4 },     { "F16", 2 },     { "BF16", 2 }, { "F64", 8 }, { "I64", 8 },
              { "I32", 4 },     { "U8", 1 },      { "BOOL", 1 }, { "I8", 1 },  { "F8_E5M2", 1 },
              { "F8_E4M3", 1 }, { "F8_E8M0", 1 }, { "I16", 2 },  { "U16", 2 }, { "U32", 4 },
              { "U64", 8 },     { "C64", 8 } };

size_t shape_count(const struct tensor_shape *shape)
{
    size_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= (size_t)shape->sides[i];
    return count;
}

static _Noreturn void refuse_other_format(struct input *in)
{
    if (input_next(in) == EOF)
        fail_at(in->name, 0, "the file is empty: there is no model");
    if (input_starts_with(in, "PK\x03\x04") || input_starts_with(in, "\x80\x02"))
        fail_at(in->name, 0,
                "this is a zip archive or a PyTorch checkpoint, not a safetensors file; save the "
                "weights with safetensors.torch.save_file");
    size_t count = input_peek(in, 64);
    refuse_foreign(in->name, input_bytes(in), count, "a safetensors model");
    fail_at(in->name, 0, "not a safetensors model%s", count <= LENGTH_BYTES ? ": too short" : "");
}

static json_t *read_header(struct input *in)
{
    if (input_peek(in, LENGTH_BYTES + 1) <= LENGTH_BYTES || input_bytes(in)[LENGTH_BYTES] != '{')
        refuse_other_format(in);
    uint64_t length;
    memcpy(&length, input_bytes(in), sizeof length);
    if (length > LONGEST_HEADER)
        refuse_other_format(in);
    in->at += LENGTH_BYTES;
    size_t ready = input_peek(in, length);
    if (ready < length)
        fail_at(in->name, 0, "truncated: the header has %" PRIu64 " bytes but only %zu follow",
                length, ready);
    json_error_t error;
    json_t *header =
        json_loadb((const char *)input_bytes(in), length, JSON_REJECT_DUPLICATES, &error);
    if (!header)
        fail_at(in->name, 0, "damaged header at byte %d: %s", LENGTH_BYTES + error.position,
                error.text);
    in->at += length;
    return header;
}

struct extent {
    int64_t begin, end;
    size_t tensor;
};

static int64_t whole_number(const json_t *array, size_t index)
{
    const json_t *item = json_array_get(array, index);
    return json_is_integer(item) ? json_integer_value(item) : -1;
}

static struct extent read_entry(struct stored_tensor *tensor, const json_t *entry, const char *file)
{
    const char *type_name = json_string_value(json_object_get(entry, "dtype"));
    const json_t *sides = json_object_get(entry, "shape");
    const json_t *offsets = json_object_get(entry, "data_offsets");
    struct extent extent = { whole_number(offsets, 0), whole_number(offsets, 1), 0 };
    if (!type_name || !json_is_array(sides) || json_array_size(offsets) != 2 || extent.begin < 0 ||
        extent.end < extent.begin)
        fail_at(file, 0, "tensor '%s' lacks a valid dtype, shape or data_offsets", tensor->name);
    int type = 0;
    while (type < COUNT(types) && strcmp(types[type].name, type_name) != 0)
        type++;
    if (type == COUNT(types))
        fail_at(file, 0, "tensor '%s' has the unknown type '%s'", tensor->name, type_name);
    if (json_array_size(sides) > MAX_TENSOR_RANK)
        fail_at(file, 0, "tensor '%s' has more than %d dimensions", tensor->name, MAX_TENSOR_RANK);
    tensor->type = (enum tensor_type)MIN(type, TENSOR_OTHER);
    tensor->shape.rank = (int)json_array_size(sides);
    double bytes = (double)types[type].bytes;
    for (int i = 0; i < tensor->shape.rank; i++) {
        int64_t side = tensor->shape.sides[i] = whole_number(sides, (size_t)i);
        if (side < 0 || side > INT32_MAX)
            fail_at(file, 0, "tensor '%s' has a side that is not a whole number below 2^31",
                    tensor->name);
        bytes *= (double)side;
    }
    if (bytes != (double)(extent.end - extent.begin))
        fail_at(file, 0, "tensor '%s' has %" PRId64 " bytes, but its shape and type need %.15g",
                tensor->name, extent.end - extent.begin, bytes);
    return extent;
}

static int compare_extents(const void *first, const void *second)
{
    const struct extent *a = first, *b = second;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

/* The tensors must fill what follows the header, exactly. */
static void place_tensors(struct safetensors *file, struct extent *extents)
{
    const char *name = file->in->name;
    size_t count = file->tensors.count, length;
    qsort(extents, count, sizeof *extents, compare_extents);
    int64_t end = 0;
    for (size_t i = 0; i < count; end = extents[i++].end)
        if (extents[i].begin != end)
            fail_at(name, 0, "tensor '%s' %s", file->tensors.items[extents[i].tensor].name,
                    extents[i].begin < end ? "overlaps another" : "has a gap before it");
    const char *data = input_rest(file->in, &length);
    if ((int64_t)length < end)
        fail_at(name, 0, "truncated: the header promises %" PRId64 " bytes of data but %zu follow",
                end, length);
    if ((int64_t)length > end)
        fail_at(name, 0, "%zu bytes follow the last tensor", length - (size_t)end);
    for (size_t i = 0; i < count; i++)
        file->tensors.items[extents[i].tensor].bytes = data + extents[i].begin;
}

static void check_metadata(json_t *metadata, const char *name)
{
    const char *key;
    json_t *value;
    if (metadata && !json_is_object(metadata) && !json_is_null(metadata))
        fail_at(name, 0, "__metadata__ is not an object");
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            fail_at(name, 0, "the metadata's '%s' is not a string", key);
    }
}

struct safetensors safetensors_open(const char *path)
{
    struct safetensors file = { .in = input_open(path) };
    json_t *header = read_header(file.in), *entry;
    json_t *metadata = json_object_get(header, "__metadata__");
    check_metadata(metadata, file.in->name);
    file.metadata = json_is_object(metadata) ? json_incref(metadata) : NULL;
    json_object_del(header, "__metadata__");
    struct extent *extents = xcalloc(json_object_size(header), sizeof *extents);
    const char *name;
    json_object_foreach (header, name, entry) {
        size_t index = file.tensors.count;
        struct stored_tensor *tensor = LIST_ADD(file.tensors);
        *tensor = (struct stored_tensor){ .name = xprintf("%s", name) };
        extents[index] = read_entry(tensor, entry, file.in->name);
        extents[index].tensor = index;
    }
    place_tensors(&file, extents);
    free(extents);
    json_decref(header);
    return file;
}

void safetensors_close(struct safetensors *file)
{
    for (size_t i = 0; i < file->tensors.count; i++) {
        free(file->tensors.items[i].name);
        buffer_free(file->tensors.items[i].converted);
    }
    free(file->tensors.items);
    json_decref(file->metadata);
    if (file->in)
        input_close(file->in);
    *file = (struct safetensors){ 0 };
}

struct stored_tensor *safetensors_find(const struct safetensors *file, const char *name)
{
    for (size_t i = 0; i < file->tensors.count; i++)
        if (strcmp(file->tensors.items[i].name, name) == 0)
            return &file->tensors.items[i];
    return NULL;
}

#define CONVERT(type, expression)                               \
    for (size_t i = 0; i < count; i++) {                        \
        type stored;                                            \
        memcpy(&stored, in + i * sizeof stored, sizeof stored); \
        out[i] = (expression);                                  \
    }

static void convert(float *restrict out, const uint8_t *in, size_t count, enum tensor_type type)
{
    if (type == TENSOR_F32)
        memcpy(out, in, count * sizeof(float));
    else if (type == TENSOR_F16)
        CONVERT(uint16_t, float_of_half(stored))
    else if (type == TENSOR_BF16)
        CONVERT(uint16_t, float_of_bits((uint32_t)stored << 16))
    else if (type == TENSOR_F64)
        CONVERT(double, (float)stored)
    else if (type == TENSOR_I64)
        CONVERT(int64_t, (float)stored)
    else if (type == TENSOR_I32)
        CONVERT(int32_t, (float)stored)
    else
        CONVERT(uint8_t, stored)
}

const float *safetensors_floats(const struct safetensors *file, struct stored_tensor *tensor)
{
    if (tensor->type == TENSOR_OTHER)
        fail_at(file->in->name, 0, "tensor '%s' has a type that is not read; save it as F32",
                tensor->name);
    if (tensor->type == TENSOR_F32 && (uintptr_t)tensor->bytes % sizeof(float) == 0)
        return tensor->bytes;
    if (!tensor->converted) {
        size_t count = shape_count(&tensor->shape);
        tensor->converted = buffer_alloc(count * sizeof(float));
        convert(tensor->converted, tensor->bytes, count, tensor->type);
    }
    return tensor->converted;
}

void safetensors_add(struct safetensors *file, const char *name, enum tensor_type type,
                     struct tensor_shape shape, const void *values)
{
    if (safetensors_find(file, name))
        fail("two tensors are named '%s'", name);
    *LIST_ADD(file->tensors) =
        (struct stored_tensor){ xprintf("%s", name), type, shape, values, NULL };
}

static size_t tensor_bytes(const struct stored_tensor *tensor)
{
    return shape_count(&tensor->shape) * types[tensor->type].bytes;
}

static json_t *header_entry(const struct stored_tensor *tensor, size_t offset)
{
    json_t *sides = json_array();
    for (int i = 0; i < tensor->shape.rank; i++)
        json_array_append_new(sides, json_integer(tensor->shape.sides[i]));
    return json_pack("{s:s, s:o, s:[I,I]}", "dtype", types[tensor->type].name, "shape", sides,
                     "data_offsets", (json_int_t)offset,
                     (json_int_t)offset + (json_int_t)tensor_bytes(tensor));
}

void safetensors_write(const struct safetensors *file, struct output *out)
{
    /* Wider types go first, so that each tensor is aligned. */
    LIST(const struct stored_tensor *) order = { 0 };
    for (size_t bytes = 8; bytes; bytes /= 2)
        for (size_t i = 0; i < file->tensors.count; i++)
            if (types[file->tensors.items[i].type].bytes == bytes)
                *LIST_ADD(order) = &file->tensors.items[i];
    json_t *header = json_object();
    if (file->metadata)
        json_object_set(header, "__metadata__", file->metadata);
    for (size_t i = 0, offset = 0; i < order.count; offset += tensor_bytes(order.items[i++]))
        json_object_set_new(header, order.items[i]->name, header_entry(order.items[i], offset));
    char *text = json_dumps(header, JSON_COMPACT);
    if (!text || strlen(text) > LONGEST_HEADER - 64)
        fail_at(out->name, 0, "the model's header is too large");
    uint64_t length = (uint64_t)round_up((int)strlen(text) + LENGTH_BYTES, 64) - LENGTH_BYTES;
    output_write(out, &length, sizeof length);
    output_printf(out, "%-*s", (int)length, text);
    for (size_t i = 0; i < order.count; i++)
        if (tensor_bytes(order.items[i]))
            output_write(out, order.items[i]->bytes, tensor_bytes(order.items[i]));
    free(text);
    free(order.items);
    json_decref(header);
}
