/* A detector in a model file. The tensor "windows" has a row for each; its other tensors are named
 * as "window0.classifier.weight". */
#include "base/fail.h"
#include "learn/detector_views.h"
#include "learn/linear_file.h"

#include <stdio.h>

enum { LABEL, WIDTH, HEIGHT, COLUMNS, ROWS, SLOPE, OFFSET, WINDOW_FIELDS };
enum { MOST_WINDOWS = 1 << 14, MOST_CHANNELS = 1024 };
static const char *const PASS_NAMES[MASK_PASSES] = { "mask0", "mask1", "mask2" };

struct tensor_name {
    char text[64];
};

static struct tensor_name name_of(size_t window, const char *part)
{
    struct tensor_name name;
    snprintf(name.text, sizeof name.text, "window%zu.%s", window, part);
    return name;
}

void detector_write(const struct detector *detector, struct output *out)
{
    const struct backbone *backbone = &detector->backbone;
    struct model *model = model_new(backbone->net ? "rcnn" : "detector");
    model_put_labels(model, (const char *const *)detector->labels.items,
                     (int)detector->labels.count);
    model_put_number(model, "window_cells", detector->window_cells);
    model_put_number(model, "smallest", detector->smallest);
    if (backbone->net) {
        net_to_model(backbone->net, model);
        model_put_floats(model, "main_axes", SHAPE(backbone->raw_channels, detector->channels),
                         backbone->projection);
        model_put_floats(model, "main_axes_bias", SHAPE(detector->channels), backbone->bias);
    }
    float(*rows)[WINDOW_FIELDS] = xmalloc(detector->windows.count * sizeof *rows);
    for (size_t i = 0; i < detector->windows.count; i++) {
        const struct object_window *window = &detector->windows.items[i];
        float row[] = { (float)window->label, window->width, window->height, (float)window->columns,
                        (float)window->rows,  window->slope, window->offset };
        memcpy(rows[i], row, sizeof *rows);
        linear_to_model(&window->classifier, model, name_of(i, "classifier").text);
        linear_to_model(&window->mover, model, name_of(i, "mover").text);
        if (!window->mask.shape)
            continue;
        model_put_floats(model, name_of(i, "mask.shape").text, SHAPE(SHAPE_SIDE, SHAPE_SIDE),
                         window->mask.shape);
        for (int pass = 0; pass < MASK_PASSES; pass++)
            linear_to_model(&window->mask.passes[pass], model, name_of(i, PASS_NAMES[pass]).text);
    }
    model_put_floats(model, "windows", SHAPE(detector->windows.count, WINDOW_FIELDS), *rows);
    model_write(model, out);
    model_free(model);
    free(rows);
}

static float *copied_floats(const struct model *model, const char *name, struct tensor_shape shape)
{
    const float *values = model_finite_floats(model, name, shape);
    size_t bytes = shape_count(&shape) * sizeof *values;
    return memcpy(xmalloc(bytes + BUFFER_SLACK), values, bytes);
}

static void read_window(struct detector *detector, const float *row)
{
    const struct model *model = detector->file;
    size_t index = detector->windows.count;
    float size = sqrtf(fabsf(row[WIDTH] * row[HEIGHT])) / detector->window_cells;
    bool fits =
        row[LABEL] >= 0 && row[LABEL] < (float)model->label_count && size > 0.5F && size < 2;
    for (int i = WIDTH; i <= ROWS; i++)
        fits &=
            row[i] >= (i < COLUMNS ? 0.1F : 1) && row[i] <= (i < COLUMNS ? 4 : 1) * MAX_WINDOW_SIDE;
    if (!fits)
        fail_at(model->name, 0, "the model is damaged: window %zu is out of range", index);
    struct object_window *window = LIST_ADD(detector->windows);
    *window = (struct object_window){ (int)row[LABEL],      row[WIDTH],     row[HEIGHT],
                                      (int)row[COLUMNS],    (int)row[ROWS], .slope = row[SLOPE],
                                      .offset = row[OFFSET] };
    window->classifier = linear_from_model(model, name_of(index, "classifier").text, 1,
                                           window_length(detector, window));
    window->mover =
        linear_from_model(model, name_of(index, "mover").text, 4, window_length(detector, window));
    struct tensor_name shape = name_of(index, "mask.shape");
    if (!model_has_tensor(model, shape.text))
        return;
    window->mask.shape = copied_floats(model, shape.text, SHAPE(SHAPE_SIDE, SHAPE_SIDE));
    for (int pass = 0; pass < MASK_PASSES; pass++)
        window->mask.passes[pass] = linear_from_model(model, name_of(index, PASS_NAMES[pass]).text,
                                                      1, mask_cue_count(detector, pass));
}

static void read_backbone(struct detector *detector)
{
    const struct model *model = detector->file;
    struct backbone *backbone = &detector->backbone;
    *backbone = backbone_of(net_from_model(model), NULL);
    int64_t channels = model_shape(model, "main_axes_bias", 1).sides[0];
    if (channels < 1 || channels > MOST_CHANNELS || channels % MAX_LANES)
        fail_at(model->name, 0, "the model is damaged: it has %lld axes", (long long)channels);
    detector->channels = (int)channels;
    backbone->projection =
        copied_floats(model, "main_axes", SHAPE(backbone->raw_channels, channels));
    backbone->bias = copied_floats(model, "main_axes_bias", SHAPE(channels));
}

struct detector *detector_open(const char *path)
{
    struct detector *detector = xcalloc(1, sizeof *detector);
    const struct model *model = detector->file = model_open(path);
    detector->channels = GRADIENT_CHANNELS;
    if (strcmp(model->kind, "rcnn") == 0)
        read_backbone(detector);
    else if (strcmp(model->kind, "detector") != 0)
        fail_at(model->name, 0,
                "a model of kind %.40s finds no objects; imglearn --boxes makes one that does",
                model->kind);
    for (int i = 0; i < model->label_count; i++)
        *LIST_ADD(detector->labels) = xprintf("%s", model->labels[i]);
    detector->window_cells = (float)model_number(model, "window_cells", 1, MAX_WINDOW_SIDE);
    detector->smallest =
        (float)model_number(model, "smallest", 0.99 * least_searchable_size(detector), MAX_SIDE);
    int64_t count = model_shape(model, "windows", 2).sides[0];
    if (count < 1 || count > MOST_WINDOWS)
        fail_at(model->name, 0, "the model is damaged: it has %lld windows", (long long)count);
    const float *rows = model_finite_floats(model, "windows", SHAPE(count, WINDOW_FIELDS));
    for (int64_t i = 0; i < count; i++)
        read_window(detector, rows + i * WINDOW_FIELDS);
    return detector;
}

void detector_free(struct detector *detector)
{
    for (size_t i = 0; i < detector->labels.count; i++)
        free(detector->labels.items[i]);
    for (size_t i = 0; i < detector->windows.count; i++) {
        struct object_window *window = &detector->windows.items[i];
        linear_free(&window->classifier);
        linear_free(&window->mover);
        free(window->mask.shape);
        for (int pass = 0; pass < MASK_PASSES; pass++)
            linear_free(&window->mask.passes[pass]);
    }
    backbone_free(&detector->backbone);
    if (detector->file)
        model_free(detector->file);
    free(detector->labels.items);
    free(detector->windows.items);
    free(detector);
}
