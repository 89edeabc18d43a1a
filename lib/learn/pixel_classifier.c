#include "learn/pixel_classifier.h"

#include "base/fail.h"
#include "base/threads.h"
#include "image/channels.h"
#include "learn/linear_file.h"
#include "learn/pixel_scores.h"
#include "segment/runs.h"

struct pixel_classifier pixel_classifier_from_model(const struct model *model)
{
    struct pixel_classifier classifier = { .classes = model->label_count,
                                           .area = model_number(model, "area", 1, 1 << 24) };
    if (classifier.classes < 2 || classifier.classes > MAX_CHANNELS)
        fail_at(model->name, 0, "a per-pixel model cannot have %d classes", classifier.classes);
    int maps = model_integer(model, "maps", 1, MOST_COLUMN_MAPS);
    classifier.columns =
        model_has_net(model)
            ? columns_of_net(net_from_model(model), maps)
            : columns_of_pyramid(model_integer(model, "channels", 1, MAX_CHANNELS));
    int length = classifier.columns.length;
    bool has_top = model_has_tensor(model, "top.bias");
    if (has_top || model_has_tensor(model, "head.bias") || classifier.columns.count > 1 ||
        length != classifier.classes)
        classifier.head =
            linear_from_model(model, "head", has_top ? 0 : classifier.classes, length);
    if (has_top)
        classifier.top =
            linear_from_model(model, "top", classifier.classes, classifier.head.outputs);
    return classifier;
}

void pixel_classifier_to_model(const struct pixel_classifier *classifier, struct model *model)
{
    model_put_number(model, "area", classifier->area);
    model_put_number(model, "maps", classifier->columns.count);
    model_put_number(model, "channels", classifier->columns.colors);
    if (classifier->columns.net)
        net_to_model(classifier->columns.net, model);
    if (classifier->head.outputs)
        linear_to_model(&classifier->head, model, "head");
    if (classifier->top.outputs)
        linear_to_model(&classifier->top, model, "top");
}

void pixel_classifier_free(struct pixel_classifier *classifier)
{
    column_source_free(&classifier->columns);
    linear_free(&classifier->head);
    linear_free(&classifier->top);
}

/* Replaces the cells by their products with the weights' columns from `first` on. */
static void project(struct tensor *cells, const struct linear_model *linear, int first)
{
    struct tensor out = tensor_alloc(1, cells->height, cells->width, linear->outputs);
    struct matrix_view weights = { linear->weights + first,
                                   { cells->channels, 1, NULL },
                                   { linear->outputs, linear->dimensions, NULL } };
    matrix_multiply(&(struct product){
        .a = matrix_of(cells->values, cells->height * cells->width, cells->channels),
        .b = weights,
        .out = out.values,
        .bias = first ? NULL : linear->bias });
    tensor_free(cells);
    *cells = out;
}

struct summing {
    const struct column_map *maps;
    int count;
    bool rectifies;
};

static void sum_rows(void *context, size_t begin, size_t end)
{
    const struct summing *job = context;
    const struct column_map *fine = job->maps;
    size_t channels = fine->cells.channels;
    float *cell = fine->cells.values + begin * fine->cells.width * channels;
    for (size_t y = begin; y < end; y++)
        for (int x = 0; x < fine->cells.width; x++, cell += channels) {
            for (int i = 1; i < job->count; i++)
                add_map_sample(cell, &job->maps[i], fine->left + (float)x * fine->stride,
                               fine->top + (float)y * fine->stride);
            for (size_t k = 0; k < channels * job->rectifies; k++)
                cell[k] = MAX(cell[k], 0.0F);
        }
}

struct pixel_scores score_pixels(const struct pixel_classifier *classifier,
                                 const struct image *picture, int width, int height)
{
    const struct column_source *columns = &classifier->columns;
    struct column_map maps[MOST_COLUMN_MAPS];
    column_maps(maps, columns, picture, width, height);
    for (int i = 0, first = 0; i < columns->count && classifier->head.outputs; i++) {
        project(&maps[i].cells, &classifier->head, first);
        first += columns->channels[i];
    }
    parallel_ranges(maps->cells.height, 16, sum_rows,
                    &(struct summing){ maps, columns->count, classifier->top.outputs > 0 });
    for (int i = 1; i < columns->count; i++)
        tensor_free(&maps[i].cells);
    if (classifier->top.outputs)
        project(&maps->cells, &classifier->top, 0);
    return (struct pixel_scores){ maps[0], width, height };
}

static void score_band(const struct source *self, struct span rows)
{
    const struct pixel_scores *scores = self->state;
    const struct column_map *map = &scores->logits;
    const struct image_info *info = &self->info;
    int classes = map->cells.channels, last = map->cells.height - 1;
    float across = (float)scores->width / (float)info->width;
    float down = (float)scores->height / (float)info->height;
    size_t line = (size_t)map->cells.width * classes, stride = round_up(info->width, MAX_LANES);
    struct score_row row = { .cells = map->cells.width,
                             .classes = classes,
                             .width = info->width,
                             .left = (across / 2 - 0.5F - map->left) / map->stride,
                             .step = across / map->stride,
                             .blended = scratch_alloc((line + MAX_LANES) * sizeof(float)),
                             .planes = scratch_alloc(classes * stride * sizeof(float)),
                             .stride = stride };
    const float **planes = scratch_alloc(classes * sizeof *planes);
    for (int k = 0; k < classes; k++)
        planes[k] = row.planes + k * stride;
    for (int y = rows.begin; y < rows.end; y++) {
        float place = (((float)y + 0.5F) * down - 0.5F - map->top) / map->stride;
        place = CLAMP(place, 0, (float)last);
        row.above = map->cells.values + (size_t)place * line;
        row.below = row.above + ((int)place < last ? line : 0);
        row.lower = place - (float)(int)place;
        ISA_PICK(enlarge_scores)(&row, info->kind == KIND_LABELS);
        channel_runs()->join(self->row[y], planes, info->width, info->channels, info->type, 1,
                             info->maxval);
    }
}

struct source *pixel_scores_image(const struct pixel_scores *scores, int width, int height,
                                  bool as_labels)
{
    int classes = scores->logits.cells.channels;
    struct image_info floats = { width, height, classes, SAMPLE_FLOAT, 1, .kind = KIND_DATA };
    return source_new(
        &(struct stage){ .info = as_labels ? labels_info(width, height, classes - 1) : floats,
                         .run = score_band,
                         .state = FRAME_COPY(*scores),
                         .costly = true });
}
