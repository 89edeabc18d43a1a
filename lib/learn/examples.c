#include "learn/examples.h"

#include "base/fail.h"
#include "base/progress.h"
#include "base/random.h"
#include "learn/pairing.h"
#include "learn/picture_batches.h"
#include "math/ranking.h"
#include "math/shuffle.h"

#include <math.h>

struct collection {
    LIST(struct image) pictures;
    LIST(int) paths;
};

static void collect(void *context, struct batch_picture *pictures, int count)
{
    struct collection *all = context;
    for (int i = 0; i < count; i++) {
        *LIST_ADD(all->pictures) = pictures[i].image;
        *LIST_ADD(all->paths) = pictures[i].path;
        pictures[i].image.pixels = NULL;
    }
}

static void check_folder_names(const struct learn_options *options)
{
    bool differ = false;
    for (int i = 0; i < options->path_count; i++) {
        check_label(options->folder_names[i], options->paths[i], 0);
        differ |= strcmp(options->folder_names[i], options->folder_names[0]) != 0;
    }
    if (!differ)
        fail_usage("the pictures have no classes: give --labels, or a folder for each class");
}

struct examples examples_read(const struct learn_options *options, int side, bool labelled)
{
    const char *labels_path = labelled ? options->labels_path : NULL;
    struct label_lines read =
        labels_path ? label_lines_read(labels_path) : (struct label_lines){ 0 };
    if (labelled && !labels_path)
        check_folder_names(options);
    struct collection all = { 0 };
    side = MAX(side, MAX(options->width, options->height));
    read_picture_batches(
        &(struct batch_plan){ options->paths, options->path_count, side, 64, collect, &all });
    struct examples examples = { .count = (int)all.pictures.count, .pictures = all.pictures.items };
    if (labels_path && read.lines.count != all.pictures.count)
        fail_at(labels_path, 0, "there are %zu labels for %d images; give one label a line",
                read.lines.count, examples.count);
    examples.classes = labelled ? xcalloc(examples.count, sizeof(int)) : NULL;
    for (int i = 0; labelled && i < examples.count; i++)
        examples.classes[i] =
            label_class(&examples.labels, labels_path ? read.lines.items[i]
                                                      : options->folder_names[all.paths.items[i]]);
    if (examples.labels.names.count == 1)
        fail_at(labels_path, 0, "every label is '%s', and a classifier needs two classes",
                examples.labels.names.items[0]);
    if (labels_path && examples.count == options->path_count)
        warn_of_numbering(options->paths, options->path_count, labels_path);
    if (labelled)
        labels_sort(&examples.labels, examples.classes, examples.count);
    label_lines_free(&read);
    free(all.paths.items);
    return examples;
}

void examples_free(struct examples *examples)
{
    for (int i = 0; i < examples->count; i++)
        image_free(&examples->pictures[i]);
    free(examples->pictures);
    free(examples->classes);
    labels_free(&examples->labels);
}

struct input_shape examples_shape(const struct examples *examples,
                                  const struct learn_options *options, int side)
{
    int count = examples->count, channels = 1;
    float *widths = xcalloc(2 * (size_t)count, sizeof *widths), *heights = widths + count;
    for (int i = 0; i < count; i++) {
        const struct image_info *info = &examples->pictures[i].info;
        widths[i] = (float)info->width;
        heights[i] = (float)info->height;
        channels = MAX(channels, color_channels(info));
    }
    double width = ranked_value(widths, count, count / 2);
    double height = ranked_value(heights, count, count / 2);
    double scale = fmin(side / sqrt(width * height), 1);
    free(widths);
    if (options->width)
        return (struct input_shape){ options->width, options->height, channels };
    return (struct input_shape){ (int)fmax(round(width * scale), 1),
                                 (int)fmax(round(height * scale), 1), channels };
}

int *examples_split(const struct examples *examples, double share, int seed, int *held_out)
{
    int count = examples->count, kept = 0;
    size_t classes = MAX(examples->labels.names.count, 1);
    int *shuffled = random_order(count, random_key(seed, 0)),
        *order = xcalloc(count, sizeof *order);
    int *due = xcalloc(classes, sizeof *due);
    for (int i = 0; i < count; i++)
        due[examples->classes ? examples->classes[i] : 0]++;
    for (size_t k = 0; k < classes; k++)
        due[k] = MIN((int)lround(due[k] * share), due[k] - 1);
    *held_out = 0;
    for (int i = 0; i < count; i++) {
        bool held = due[examples->classes ? examples->classes[shuffled[i]] : 0]-- > 0;
        order[held ? count - ++*held_out : kept++] = shuffled[i];
    }
    free(due);
    free(shuffled);
    return order;
}

void report_accuracy(int right, int count)
{
    if (quiet || !count)
        return;
    progress_clear();
    fprintf(stderr, "%s: held-out accuracy %.1f%% (%d of %d)\n", program_name,
            100.0 * right / count, right, count);
}
