/* imglearn's methods svm, logistic and knn. Held-out examples measure the accuracy, and the model
 * that is written then learns from them too. */
#include "base/fail.h"
#include "learn/linear_file.h"
#include "learn/neighbors.h"
#include "learn/picture_features.h"

#include <math.h>

enum { USUAL_VOTERS = 5 };

struct course {
    const struct learn_options *options;
    struct feature_rows rows; /* in random order */
    int *classes, class_count;
    struct linear_settings settings;
};

static struct feature_rows some_rows(const struct course *course, int first, int count)
{
    return (struct feature_rows){ course->rows.row + first, count, course->rows.dimensions };
}

static struct neighbors fit_neighbors(const struct course *course, int count)
{
    int voters = CLAMP(count / course->class_count / 2, 1, USUAL_VOTERS);
    return neighbors_learn(some_rows(course, 0, count), course->classes, course->class_count,
                           course->options->neighbors ? course->options->neighbors : voters);
}

static struct linear_model fit_linear(const struct course *course, int count)
{
    return linear_train(some_rows(course, 0, count), course->classes, course->class_count,
                        &course->settings);
}

/* Learns from the first `count` rows, and notes which of the next `tested` it gets right. */
static int try_out(const struct course *course, int count, int tested, bool *right)
{
    size_t classes = course->class_count;
    float *scores = xcalloc(tested * classes, sizeof *scores);
    if (course->options->method == LEARN_KNN) {
        struct neighbors neighbors = fit_neighbors(course, count);
        neighbors_vote(scores, &neighbors, some_rows(course, count, tested));
        arena_free(&neighbors.memory);
    } else {
        struct linear_model linear = fit_linear(course, count);
        for (int i = 0; i < tested; i++)
            linear_scores(scores + i * classes, &linear, course->rows.row[count + i]);
        linear_free(&linear);
    }
    int total = 0;
    for (int i = 0; i < tested; i++)
        total += right[i] =
            best_class(scores + i * classes, (int)classes) == course->classes[count + i];
    free(scores);
    return total;
}

/* The usual cost stands unless another wins by more than chance would, on a quarter of the first
 * rows. The search goes on in the direction that gains. */
static void choose_cost(struct course *course, int count)
{
    enum { MOST_ROWS = 4000, MOST_STEPS = 3 };
    count = MIN(count, MOST_ROWS);
    int tested = count / 4;
    float *mean = buffer_alloc(course->rows.dimensions * sizeof *mean);
    double spread = feature_spread(mean, some_rows(course, 0, count), NULL);
    double usual = course->settings.cost = usual_cost(course->settings.loss, spread), best = usual;
    buffer_free(mean);
    if (tested < 10)
        return;
    bool leader[MOST_ROWS], rival[MOST_ROWS];
    try_out(course, count - tested, tested, leader);
    for (int way = -1; way <= 1 && best == usual; way += 2)
        for (int step = 0; step < MOST_STEPS; step++) {
            course->settings.cost = best * pow(6, way);
            try_out(course, count - tested, tested, rival);
            int gain = 0, disputes = 0;
            for (int i = 0; i < tested; i++) {
                gain += rival[i] - leader[i];
                disputes += rival[i] != leader[i];
            }
            if (gain <= 1.5 * sqrt(disputes))
                break;
            best = course->settings.cost;
            memcpy(leader, rival, sizeof leader);
        }
    course->settings.cost = best;
}

static void write_classifier(const struct course *course, const struct picture_features *features,
                             const struct label_set *labels, struct output *out)
{
    enum learn_method method = course->options->method;
    struct model *model = model_new(method == LEARN_KNN   ? "knn"
                                    : method == LEARN_SVM ? "svm"
                                                          : "logistic");
    model_put_labels(model, (const char *const *)labels->names.items, course->class_count);
    features_to_model(features, model);
    struct neighbors neighbors = { 0 };
    struct linear_model linear = { 0 };
    if (method == LEARN_KNN) {
        neighbors = fit_neighbors(course, course->rows.count);
        neighbors_to_model(&neighbors, model);
    } else {
        linear = fit_linear(course, course->rows.count);
        linear_to_model(&linear, model, "head");
    }
    model_write(model, out);
    model_free(model);
    arena_free(&neighbors.memory);
    linear_free(&linear);
}

void learn_classifier(const struct learn_options *options, struct output *out)
{
    struct picture_features features = features_choose(options);
    struct examples examples = examples_read(options, features_side(&features), true);
    float *values = features_learn(&features, &examples, options);
    int count = examples.count, held_out, length = features_length(&features);
    double share = options->validation >= 0 ? options->validation : fmin(0.2, 5000.0 / count);
    int *order = examples_split(&examples, share, options->seed, &held_out);
    const float **rows = xcalloc(count, sizeof *rows);
    bool differ = false;
    for (int i = 0; i < count; i++) {
        rows[i] = values + (size_t)order[i] * length;
        order[i] = examples.classes[order[i]];
        for (int k = 0; k < length && !differ; k++)
            differ = rows[i][k] != rows[0][k];
    }
    if (!differ)
        fail_no_answer(
            "all the pictures have the same features, so nothing tells the classes apart");
    struct course course = { options,
                             { rows, count, length },
                             order,
                             (int)examples.labels.names.count,
                             { options->method == LEARN_SVM ? LOSS_SVM : LOSS_LOGISTIC,
                               options->cost, options->seed } };
    if (options->method != LEARN_KNN && options->cost == 0)
        choose_cost(&course, count - held_out);
    if (held_out && !quiet) {
        bool *right = xcalloc(held_out, sizeof *right);
        report_accuracy(try_out(&course, count - held_out, held_out, right), held_out);
        free(right);
    }
    write_classifier(&course, &features, &examples.labels, out);
    free(rows);
    free(order);
    buffer_free(values);
    examples_free(&examples);
    features_free(&features);
}
