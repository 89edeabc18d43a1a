/* imglearn with --masks. */
#include "base/fail.h"
#include "base/progress.h"
#include "learn/picture_features.h"
#include "learn/pixel_classifier.h"
#include "learn/trainer.h"

#include <math.h>

enum { BACKBONE_SIDE = 448, NEW_NETWORK_SIDE = 160, PYRAMID_SIDE = 512, BACKBONE_MAPS = 4 };

/* A rare class is favoured, but only a little: in full it would spill over its borders. */
static float *class_weights(const struct pixel_course *course)
{
    int classes = course->all.class_count, present = 0;
    double *counts = xcalloc(classes, sizeof *counts), rarest = INFINITY;
    for (int i = 0; i < course->count; i++) {
        const struct class_map *map = &course->all.maps[course->order[i]];
        for (size_t at = 0; at < (size_t)map->width * map->height; at++)
            if (map->classes[at] >= 0)
                counts[map->classes[at]]++;
    }
    for (int k = 0; k < classes; k++) {
        rarest = counts[k] > 0 ? fmin(rarest, counts[k]) : rarest;
        present += counts[k] > 0;
    }
    if (present < 2)
        fail("the maps that are not held out show only one class; try --validation 0");
    float *weights = xcalloc(classes, sizeof *weights);
    for (int k = 0; k < classes; k++)
        weights[k] = counts[k] > 0 ? (float)pow(rarest / counts[k], 0.3) : 1;
    free(counts);
    return weights;
}

/* The background, class 0, is left out of the mean overlap. */
static void report_overlap(const struct pixel_classifier *classifier,
                           const struct pixel_course *course)
{
    struct {
        double both, either;
    } *tallies = xcalloc(classifier->classes, sizeof *tallies);
    double right = 0, total = 0, overlap = 0, present = 0;
    for (int i = course->count; i < course->all.examples.count; i++) {
        const struct class_map *map = &course->all.maps[course->order[i]];
        struct pixel_scores scores = score_pixels(
            classifier, &course->all.examples.pictures[course->order[i]], map->width, map->height);
        struct image found =
            source_to_image(pixel_scores_image(&scores, map->width, map->height, true));
        frame_free();
        for (size_t at = 0; at < (size_t)map->width * map->height; at++) {
            int truth = map->classes[at], guess = found.pixels[at];
            if (truth < 0)
                continue;
            total++;
            right += guess == truth;
            tallies[truth].both += guess == truth;
            tallies[truth].either++;
            tallies[guess].either += guess != truth;
        }
        image_free(&found);
        tensor_free(&scores.logits.cells);
    }
    for (int k = 1; k < classifier->classes; k++) {
        overlap += tallies[k].both / fmax(tallies[k].either, 1);
        present += tallies[k].either > 0;
    }
    free(tallies);
    progress_clear();
    if (present > 0)
        fprintf(stderr,
                "%s: held-out accuracy %.1f%% of pixels, overlap %.3f (%d of %d pictures)\n",
                program_name, 100 * right / total, overlap / present,
                course->all.examples.count - course->count, course->all.examples.count);
}

void learn_pixels(const struct learn_options *options, struct output *out)
{
    struct model *backbone = NULL;
    struct pixel_classifier classifier = { 0 };
    if (options->network_path)
        classifier.columns = columns_of_net(open_backbone(options, &backbone), BACKBONE_MAPS);
    bool is_new = !backbone && options->method == LEARN_CNN;
    int side = backbone ? BACKBONE_SIDE : is_new ? NEW_NETWORK_SIDE : PYRAMID_SIDE, held_out;
    classifier.area = options->width ? options->width * options->height : side * side;
    struct pixel_course course = { options, .all = mapped_examples_read(options, classifier.area) };
    const struct examples *examples = &course.all.examples;
    double share = examples->count < 10 ? 0 : fmin(0.1, 50.0 / examples->count);
    course.order = examples_split(examples, options->validation < 0 ? share : options->validation,
                                  options->seed, &held_out);
    course.count = examples->count - held_out;
    course.class_weights = class_weights(&course);
    classifier.classes = course.all.class_count;
    if (is_new) {
        classifier.columns = columns_of_net(train_pixel_network(&course), 1);
    } else {
        if (!backbone)
            classifier.columns =
                columns_of_pyramid(examples_shape(examples, options, side).channels);
        train_pixel_head(&classifier, &course);
    }
    if (held_out && !quiet)
        report_overlap(&classifier, &course);

    struct model *model = model_new(PIXELS_KIND);
    model_put_labels(model, (const char *const *)examples->labels.names.items, classifier.classes);
    pixel_classifier_to_model(&classifier, model);
    if (options->method == LEARN_CNN)
        training_write(model, options, out);
    else
        model_write(model, out);
    model_free(model);
    pixel_classifier_free(&classifier);
    model_free(backbone);
    free(course.class_weights);
    free(course.order);
    mapped_examples_free(&course.all);
}
