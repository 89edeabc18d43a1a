/* The one container for what is learned: a safetensors file whose metadata holds a format version,
 * a kind, labels, and whatever else the method adds, such as a network's architecture. */
#pragma once

#include "io/safetensors.h"

enum { MODEL_VERSION = 1 };

struct model {
    const char *name; /* of the file, for messages */
    const char *kind; /* imglearn's method; "resnet" for published weights */
    char **labels;    /* the classes' names; published weights have their numbers */
    int label_count;
    struct safetensors file;
};

/* Refuses a damaged file, a newer version, and weights of an unknown network. The path must outlast
 * the model. */
struct model *model_open(const char *path);
void model_free(struct model *model);

/* Renames the classes from a file with a name on each line, which must have one for each. */
void model_read_labels(struct model *model, const char *path);

/* NULL if the metadata lacks the key. */
const char *model_text(const struct model *model, const char *key);

/* Each fails if the key is absent or out of range. The names end with NULL. */
double model_number(const struct model *model, const char *key, double low, double high);
int model_integer(const struct model *model, const char *key, int low, int high);
int model_choice(const struct model *model, const char *key, const char *const *names);

bool model_has_tensor(const struct model *model, const char *name);

/* Fails if the tensor is absent or has another rank. */
struct tensor_shape model_shape(const struct model *model, const char *name, int rank);

/* Fails if the tensor is absent or has another shape: model_floats(model, "w", SHAPE(n, 10)).
 * The values last as long as the model. Not for several threads at once. */
const float *model_floats(const struct model *model, const char *name, struct tensor_shape shape);
/* The same, but it also fails if a value is not finite. */
const float *model_finite_floats(const struct model *model, const char *name,
                                 struct tensor_shape shape);

/* As model_floats, without the copy that unaligned floats need, so only for memcpy or a product's
 * `b`. */
const float *model_loose_floats(const struct model *model, const char *name,
                                struct tensor_shape shape);
const uint8_t *model_bytes(const struct model *model, const char *name, struct tensor_shape shape);

/* For writing. Texts are copied; tensors are not, and must last until model_write. */
struct model *model_new(const char *kind);
void model_put_labels(struct model *model, const char *const *labels, int count);
void model_put_text(struct model *model, const char *key, const char *text);
void model_put_number(struct model *model, const char *key, double value);
void model_put_floats(struct model *model, const char *name, struct tensor_shape shape,
                      const float *values);
void model_put_bytes(struct model *model, const char *name, struct tensor_shape shape,
                     const uint8_t *values);

/* The caller commits the output. */
void model_write(const struct model *model, struct output *out);
