#include "net/model.h"

#include "base/fail.h"
#include "base/text.h"
#include "io/label_lines.h"
#include "net/resnet.h"

#include <inttypes.h>
#include <math.h>

#define VERSION_KEY "lightpipe"

const char *model_text(const struct model *model, const char *key)
{
    return json_string_value(json_object_get(model->file.metadata, key));
}

static const char *required_text(const struct model *model, const char *key)
{
    const char *text = model_text(model, key);
    if (!text)
        fail_at(model->name, 0, "the model's metadata lacks '%s'", key);
    return text;
}

double model_number(const struct model *model, const char *key, double low, double high)
{
    double value = 0;
    const char *text = required_text(model, key), *end = scan_real(text, &value);
    if (!end || *end || value < low || value > high)
        fail_at(model->name, 0, "the model's '%s' is '%.*s', not a number from %g to %g", key,
                quotable_length(text), text, low, high);
    return value;
}

int model_integer(const struct model *model, const char *key, int low, int high)
{
    double value = model_number(model, key, low, high);
    if (value != (int)value)
        fail_at(model->name, 0, "the model's '%s' is %g, not a whole number", key, value);
    return (int)value;
}

int model_choice(const struct model *model, const char *key, const char *const *names)
{
    const char *text = required_text(model, key);
    int index = name_index(names, text);
    if (index < 0)
        fail_at(model->name, 0, "the model's '%s' is '%.*s', which this release does not know", key,
                quotable_length(text), text);
    return index;
}

static void reset_labels(struct model *model, int count)
{
    for (int i = 0; i < model->label_count; i++)
        free(model->labels[i]);
    free(model->labels);
    model->labels = count ? xcalloc((size_t)count + 1, sizeof(char *)) : NULL;
    model->label_count = count;
}

static void read_stored_labels(struct model *model)
{
    const char *text = model_text(model, "labels");
    if (!text)
        return;
    json_t *list = json_loads(text, 0, NULL);
    bool valid = json_is_array(list);
    reset_labels(model, (int)json_array_size(list));
    for (int i = 0; valid && i < model->label_count; i++) {
        const char *label = json_string_value(json_array_get(list, (size_t)i));
        valid = label;
        model->labels[i] = valid ? xprintf("%s", label) : NULL;
    }
    json_decref(list);
    if (!valid)
        fail_at(model->name, 0, "the model's 'labels' are not a JSON list of strings");
}

static void adopt_published(struct model *model)
{
    int classes = 0;
    char *architecture = resnet_architecture(&model->file, &classes);
    if (!architecture)
        fail_at(model->name, 0,
                "these weights are neither a model from imglearn nor a ResNet with timm's or "
                "torchvision's tensor names");
    json_decref(model->file.metadata);
    model->file.metadata = json_object();
    model_put_text(model, "kind", "resnet");
    model_put_text(model, "architecture", architecture);
    free(architecture);
    reset_labels(model, classes);
    for (int i = 0; i < classes; i++)
        model->labels[i] = xprintf("%d", i);
}

struct model *model_open(const char *path)
{
    struct model *model = xcalloc(1, sizeof *model);
    model->file = safetensors_open(path);
    model->name = model->file.in->name;
    if (model_text(model, VERSION_KEY)) {
        int version = model_integer(model, VERSION_KEY, 1, INT32_MAX);
        if (version > MODEL_VERSION)
            fail_at(model->name, 0,
                    "this model has format version %d, and lightpipe %s reads up to version %d; "
                    "upgrade lightpipe",
                    version, LIGHTPIPE_VERSION, MODEL_VERSION);
        read_stored_labels(model);
    } else {
        adopt_published(model);
    }
    model->kind = required_text(model, "kind");
    return model;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    reset_labels(model, 0);
    safetensors_close(&model->file);
    free(model);
}

void model_read_labels(struct model *model, const char *path)
{
    struct label_lines names = label_lines_read(path);
    if (names.lines.count != (size_t)model->label_count)
        fail_at(path, 0, "there are %zu names, one a line, but %s has %d classes",
                names.lines.count, model->name, model->label_count);
    model_put_labels(model, (const char *const *)names.lines.items, model->label_count);
    label_lines_free(&names);
}

bool model_has_tensor(const struct model *model, const char *name)
{
    return safetensors_find(&model->file, name);
}

static struct stored_tensor *required_tensor(const struct model *model, const char *name)
{
    struct stored_tensor *tensor = safetensors_find(&model->file, name);
    if (!tensor)
        fail_at(model->name, 0, "the model lacks the tensor '%s'", name);
    return tensor;
}

struct tensor_shape model_shape(const struct model *model, const char *name, int rank)
{
    struct tensor_shape shape = required_tensor(model, name)->shape;
    if (shape.rank != rank)
        fail_at(model->name, 0, "tensor '%s' has %d dimensions where %d are expected", name,
                shape.rank, rank);
    return shape;
}

enum { SHAPE_TEXT_BYTES = MAX_TENSOR_RANK * 24 };

static const char *shape_text(char text[SHAPE_TEXT_BYTES], const struct tensor_shape *shape)
{
    int length = 0;
    text[0] = 0;
    for (int i = 0; i < shape->rank; i++)
        length += snprintf(text + length, (size_t)(SHAPE_TEXT_BYTES - length), "%s%" PRId64,
                           i ? ", " : "", shape->sides[i]);
    return text;
}

static struct stored_tensor *shaped_tensor(const struct model *model, const char *name,
                                           const struct tensor_shape *shape)
{
    struct stored_tensor *tensor = required_tensor(model, name);
    char found[SHAPE_TEXT_BYTES], expected[SHAPE_TEXT_BYTES];
    if (tensor->shape.rank != shape->rank ||
        memcmp(tensor->shape.sides, shape->sides, (size_t)shape->rank * sizeof(int64_t)) != 0)
        fail_at(model->name, 0, "tensor '%s' has shape [%s] where [%s] is expected", name,
                shape_text(found, &tensor->shape), shape_text(expected, shape));
    return tensor;
}

const float *model_floats(const struct model *model, const char *name, struct tensor_shape shape)
{
    return safetensors_floats(&model->file, shaped_tensor(model, name, &shape));
}

const float *model_finite_floats(const struct model *model, const char *name,
                                 struct tensor_shape shape)
{
    const float *values = model_floats(model, name, shape);
    for (size_t i = 0, count = shape_count(&shape); i < count; i++)
        if (!isfinite(values[i]))
            fail_at(model->name, 0, "the model is damaged: '%s' holds %g", name, values[i]);
    return values;
}

const float *model_loose_floats(const struct model *model, const char *name,
                                struct tensor_shape shape)
{
    struct stored_tensor *tensor = shaped_tensor(model, name, &shape);
    return tensor->type == TENSOR_F32 ? tensor->bytes : safetensors_floats(&model->file, tensor);
}

const uint8_t *model_bytes(const struct model *model, const char *name, struct tensor_shape shape)
{
    const struct stored_tensor *tensor = shaped_tensor(model, name, &shape);
    if (tensor->type != TENSOR_U8)
        fail_at(model->name, 0, "tensor '%s' is not of the type U8", name);
    return tensor->bytes;
}

struct model *model_new(const char *kind)
{
    struct model *model = xcalloc(1, sizeof *model);
    model->name = "the model";
    model->file.metadata = json_object();
    model_put_number(model, VERSION_KEY, MODEL_VERSION);
    model_put_text(model, "kind", kind);
    model->kind = model_text(model, "kind");
    return model;
}

static json_t *stored_text(const char *text)
{
    json_t *string = json_string(text);
    if (!string)
        fail("'%.60s' is not UTF-8, which a model file requires; rename it", text);
    return string;
}

void model_put_text(struct model *model, const char *key, const char *text)
{
    json_object_set_new(model->file.metadata, key, stored_text(text));
}

void model_put_labels(struct model *model, const char *const *labels, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, stored_text(labels[i]));
    char *text = json_dumps(list, JSON_COMPACT);
    if (!text)
        fail("out of memory");
    model_put_text(model, "labels", text);
    free(text);
    json_decref(list);
    read_stored_labels(model);
}

void model_put_number(struct model *model, const char *key, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    model_put_text(model, key, text);
}

void model_put_floats(struct model *model, const char *name, struct tensor_shape shape,
                      const float *values)
{
    safetensors_add(&model->file, name, TENSOR_F32, shape, values);
}

void model_put_bytes(struct model *model, const char *name, struct tensor_shape shape,
                     const uint8_t *values)
{
    safetensors_add(&model->file, name, TENSOR_U8, shape, values);
}

void model_write(const struct model *model, struct output *out)
{
    if (out->is_terminal)
        fail_usage("a model is binary; name a file for it with -o");
    safetensors_write(&model->file, out);
}
