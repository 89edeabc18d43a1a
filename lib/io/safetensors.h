/* The safetensors format: the length of a JSON header, the header, then the tensors' bytes. */
#pragma once

#include "base/memory.h"
#include "io/json.h"

enum { MAX_TENSOR_RANK = 8 };

/* The types that can be read as numbers. A file may hold others. */
enum tensor_type {
    TENSOR_F32,
    TENSOR_F16,
    TENSOR_BF16,
    TENSOR_F64,
    TENSOR_I64,
    TENSOR_I32,
    TENSOR_U8,
    TENSOR_OTHER
};

struct tensor_shape {
    int rank;
    int64_t sides[MAX_TENSOR_RANK]; /* the last varies fastest */
};

/* SHAPE(64, 3, 7, 7) */
#define SHAPE(...) ((struct tensor_shape){ COUNT(((int64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ } })

size_t shape_count(const struct tensor_shape *shape);

struct stored_tensor {
    char *name;
    enum tensor_type type;
    struct tensor_shape shape;
    const void *bytes; /* in a file, not always aligned */
    float *converted;
};

/* Start an empty one with { 0 }. */
struct safetensors {
    struct input *in;
    json_t *metadata; /* an object of strings, or NULL */
    LIST(struct stored_tensor) tensors;
};

/* Checks the whole header against the file's length. A regular file is mapped, not read. */
struct safetensors safetensors_open(const char *path);
void safetensors_close(struct safetensors *file);

/* NULL if there is none. */
struct stored_tensor *safetensors_find(const struct safetensors *file, const char *name);

/* The values, until the file is closed. Floats are not copied unless they lie unaligned. */
const float *safetensors_floats(const struct safetensors *file, struct stored_tensor *tensor);

/* The values are not copied, so they must last until they are written. */
void safetensors_add(struct safetensors *file, const char *name, enum tensor_type type,
                     struct tensor_shape shape, const void *values);
void safetensors_write(const struct safetensors *file, struct output *out);
