#include "base/fail.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/threads.h"
#include "learn/detector_lessons.h"
#include "math/dense.h"

#include <stdio.h>

enum { ROUNDS = 3, FOLDS = 3, NO_FOLD = -1 };
enum { NETWORK_CHANNELS = 128, SURVEYED_VIEWS = 16, SURVEYED_CELLS = 256 };
#define GRADIENT_WINDOW_CELLS 9.0F
#define NETWORK_WINDOW_CELLS 3.6F
#define RIGHT_OVERLAP 0.5
/* Both are relative to the spread of the features. */
#define CLASSIFIER_COST 0.15
#define MOVER_PENALTY 2

struct training {
    struct detector *detector;
    struct lessons lessons;
    struct box_examples *examples; /* by window */
    double cost;
    /* For each fold, the detector that the other pictures give. */
    struct detector folds[FOLDS];
    struct verdicts *verdicts; /* by view */
    bool surveying;
};

static bool is_surveyed(const struct views *views, size_t index)
{
    return index % ((views->all.count / SURVEYED_VIEWS) | 1) == 0;
}

/* The surveyed views keep their raw maps until the projection is known. */
static void run_network(void *context, int index)
{
    const struct training *training = context;
    struct view *view = &training->lessons.views.all.items[index];
    if (!view->base.values &&
        (!training->surveying || is_surveyed(&training->lessons.views, index)))
        view->base = backbone_raw_map(training->detector, view);
    if (training->surveying)
        return;
    view->base = backbone_project(training->detector, view->base);
    progress_note("running the network, %zu%%",
                  100 * (size_t)index / training->lessons.views.all.count);
}

/* Half are from objects, so that what tells their parts apart survives the projection. */
static const float *surveyed_cell(const struct view *view, uint64_t key)
{
    const struct lesson *lesson = lesson_of(view);
    struct rect box = view->region;
    if (lesson->objects.count && random_unit(key, 0) < 0.5F) {
        size_t object = random_bits(key, 1) % lesson->objects.count;
        struct rect own = view_rect(view, lesson->objects.items[object].rect);
        box = rect_shared_area(own, box) > 0 ? own : box;
    }
    const struct sample_grid *grid = &view->base.grid;
    int x = (int)((box.x + box.width * random_unit(key, 2) - grid->left) / grid->step_x);
    int y = (int)((box.y + box.height * random_unit(key, 3) - grid->top) / grid->step_y);
    return map_cell(&view->base, CLAMP(x, 0, grid->width - 1), CLAMP(y, 0, grid->height - 1));
}

static void make_base_maps(struct training *training)
{
    const struct views *views = &training->lessons.views;
    training->surveying = true;
    parallel_for((int)views->all.count, run_network, training);
    size_t length = training->detector->backbone.raw_channels, count = 0;
    float *cells = buffer_alloc(sizeof *cells * length * 2 * SURVEYED_VIEWS * SURVEYED_CELLS);
    for (size_t i = 0; i < views->all.count; i++)
        for (int k = 0; is_surveyed(views, i) && k < SURVEYED_CELLS; k++, count++)
            memcpy(cells + count * length,
                   surveyed_cell(&views->all.items[i], random_key(training->lessons.seed, count)),
                   length * sizeof *cells);
    backbone_fit(training->detector, cells, (int)count, training->lessons.seed);
    buffer_free(cells);
    training->surveying = false;
    parallel_for((int)views->all.count, run_network, training);
}

static int fold_of(const struct training *training, int view)
{
    const struct lessons *lessons = &training->lessons;
    return (int)((lesson_of(&lessons->views.all.items[view]) - lessons->all.items) % FOLDS);
}

/* A window's examples outside a fold, as rows. */
struct chosen {
    struct feature_rows rows;
    int *classes, objects;
    float *moves;
    struct arena memory;
};

static struct chosen choose(const struct training *training, int window, int fold, bool to_move)
{
    const struct box_examples *examples = &training->examples[window];
    struct chosen chosen = { 0 };
    size_t room = examples->all.count + 1, count = 0;
    const float **rows = arena_alloc(&chosen.memory, room * sizeof *rows);
    chosen.classes = arena_alloc(&chosen.memory, room * sizeof(int));
    chosen.moves = arena_alloc(&chosen.memory, 4 * room * sizeof(float));
    for (size_t i = 0; i < examples->all.count; i++) {
        const struct box_example *example = &examples->all.items[i];
        if ((example->role == ROLE_TO_MOVE) != to_move || fold_of(training, example->view) == fold)
            continue;
        memcpy(chosen.moves + 4 * count, example->move, sizeof example->move);
        chosen.objects += chosen.classes[count] = example->role != ROLE_BACKGROUND;
        rows[count++] = example->features;
    }
    const struct detector *detector = training->detector;
    chosen.rows =
        (struct feature_rows){ rows, (int)count,
                               window_length(detector, &detector->windows.items[window]) };
    return chosen;
}

static double spread_of(struct chosen *chosen)
{
    float *mean = arena_alloc(&chosen->memory, chosen->rows.dimensions * sizeof *mean);
    return fmax(feature_spread(mean, chosen->rows, NULL), 1e-6);
}

/* The classifier or the mover. If leaving the fold out leaves no object, none is left out. */
static struct linear_model fit(const struct training *training, int window, int fold, bool to_move)
{
    struct chosen chosen = choose(training, window, fold, to_move);
    if (!chosen.objects || (!to_move && chosen.objects == chosen.rows.count)) {
        arena_free(&chosen.memory);
        chosen = choose(training, window, NO_FOLD, to_move);
    }
    const struct detector *detector = training->detector;
    if (!to_move && chosen.objects && chosen.objects == chosen.rows.count)
        fail("the boxes labelled '%s' leave no background to learn from",
             detector->labels.items[detector->windows.items[window].label]);
    struct linear_model model;
    if (!chosen.objects) {
        model = linear_alloc(to_move ? 4 : 1, chosen.rows.dimensions);
        model.bias[0] = to_move ? 0 : -2;
    } else if (to_move) {
        model = ridge_train(chosen.rows, chosen.moves, 4, MOVER_PENALTY * spread_of(&chosen));
    } else {
        double cost = training->cost > 0 ? training->cost : CLASSIFIER_COST / spread_of(&chosen);
        model = linear_train_binary(
            chosen.rows, chosen.classes,
            &(struct linear_settings){ LOSS_SVM, cost, training->lessons.seed });
    }
    arena_free(&chosen.memory);
    return model;
}

static void fit_window(void *context, int index)
{
    const struct training *training = context;
    struct object_window *window = &training->detector->windows.items[index];
    if (!window->mover.weights)
        window->mover = fit(training, index, NO_FOLD, true);
    linear_free(&window->classifier);
    window->classifier = fit(training, index, NO_FOLD, false);
}

static void fit_fold(void *context, int job)
{
    const struct training *training = context;
    int fold = job % FOLDS, index = job / FOLDS / 2;
    struct object_window *window = &training->folds[fold].windows.items[index];
    bool to_move = job / FOLDS % 2;
    *(to_move ? &window->mover : &window->classifier) = fit(training, index, fold, to_move);
}

/* How the detections in a held-out view turned out. */
struct verdicts {
    LIST(struct verdict {
        float score;
        int label;
        bool right;
    }) all;
    int objects;
};

static void judge_view(void *context, int index)
{
    const struct training *training = context;
    const struct view *view = &training->lessons.views.all.items[index];
    if (view->mirrored)
        return;
    const struct lesson *lesson = lesson_of(view);
    struct verdicts *verdicts = &training->verdicts[index];
    struct view_pyramid pyramid = view_pyramid_of(&training->folds[fold_of(training, index)], view);
    struct candidates candidates = find_candidates(&pyramid);
    size_t count, objects = lesson->objects.count;
    struct scored_rect *boxes =
        merge_candidates(&pyramid, &candidates, DEFAULT_DETECTION_OVERLAP, &count);
    bool *found = xcalloc(objects + 1, sizeof *found);
    for (size_t i = 0; i < count; i++) {
        size_t match = objects;
        double best = RIGHT_OVERLAP;
        for (size_t k = 0; k < objects; k++) {
            const struct known_object *object = &lesson->objects.items[k];
            double overlap = rect_overlap(object->rect, boxes[i].rect);
            if (!found[k] && !object->ignored && object->label == boxes[i].label && overlap >= best)
                best = overlap, match = k;
        }
        found[match] = true;
        if (match < objects || !near_object(view, boxes[i].rect, boxes[i].label, true))
            *LIST_ADD(verdicts->all) =
                (struct verdict){ boxes[i].score, boxes[i].label, match < objects };
    }
    for (size_t k = 0; k < objects; k++)
        verdicts->objects += found[k] || (!lesson->objects.items[k].ignored &&
                                          view_answers_for(view, lesson->objects.items[k].rect));
    free(found);
    free(boxes);
    free(candidates.all.items);
    view_pyramid_free(&pyramid);
}

/* Platt's logistic curve, by Newton's method. It is drawn towards the usual one, which matters
 * where there are few verdicts or none is wrong. */
static void calibrate_window(struct object_window *window, const struct verdicts *verdicts)
{
    static const double USUAL[] = { 5, 0 }, PULL = 0.5;
    double curve[] = { USUAL[0], USUAL[1] };
    for (int round = 0; round < 40; round++) {
        double hessian[] = { PULL, 0, 0, PULL };
        double step[] = { PULL * (USUAL[0] - curve[0]), PULL * (USUAL[1] - curve[1]) };
        for (size_t i = 0; i < verdicts->all.count; i++) {
            const struct verdict *verdict = &verdicts->all.items[i];
            if (verdict->label != window->label)
                continue;
            double x = verdict->score, chance = 1 / (1 + exp(-curve[0] * x - curve[1]));
            double miss = verdict->right - chance, weight = chance * (1 - chance);
            step[0] += miss * x, step[1] += miss;
            hessian[0] += weight * x * x, hessian[2] += weight * x, hessian[3] += weight;
        }
        cholesky_solve(hessian, step, 2);
        double damping = 1 / fmax(1, hypot(step[0], step[1]));
        curve[0] = fmax(curve[0] + damping * step[0], 1), curve[1] += damping * step[1];
    }
    window->slope = (float)curve[0], window->offset = (float)curve[1];
}

static void report(const struct training *training, const struct verdicts *verdicts)
{
    const struct detector *detector = training->detector;
    int counts[2] = { 0 };
    for (size_t i = 0; i < verdicts->all.count; i++) {
        const struct verdict *verdict = &verdicts->all.items[i];
        const struct object_window *window = detector->windows.items;
        while (window->label != verdict->label)
            window++;
        counts[verdict->right] += window_chance(window, verdict->score) >= DEFAULT_MIN_SCORE;
    }
    progress_clear();
    if (!quiet && training->lessons.all.count >= FOLDS)
        fprintf(stderr, "%s: held out in turn, %d of %d objects are found, with %d false boxes\n",
                program_name, counts[1], verdicts->objects, counts[0]);
}

static void calibrate(struct training *training)
{
    struct detector *detector = training->detector;
    size_t windows = detector->windows.count, views = training->lessons.views.all.count;
    size_t bytes = windows * sizeof *detector->windows.items;
    for (int fold = 0; fold < FOLDS; fold++) {
        training->folds[fold] = *detector;
        training->folds[fold].windows.items =
            memcpy(xmalloc(bytes), detector->windows.items, bytes);
    }
    parallel_for(2 * FOLDS * (int)windows, fit_fold, training);
    training->verdicts = xcalloc(views, sizeof *training->verdicts);
    parallel_for((int)views, judge_view, training);
    struct verdicts verdicts = { 0 };
    for (struct verdicts *own = training->verdicts; own < training->verdicts + views; own++) {
        for (size_t i = 0; i < own->all.count; i++)
            *LIST_ADD(verdicts.all) = own->all.items[i];
        verdicts.objects += own->objects;
        free(own->all.items);
    }
    for (size_t i = 0; i < windows; i++) {
        calibrate_window(&detector->windows.items[i], &verdicts);
        for (int fold = 0; fold < FOLDS; fold++) {
            linear_free(&training->folds[fold].windows.items[i].classifier);
            linear_free(&training->folds[fold].windows.items[i].mover);
        }
    }
    report(training, &verdicts);
    for (int fold = 0; fold < FOLDS; fold++)
        free(training->folds[fold].windows.items);
    free(verdicts.all.items);
    free(training->verdicts);
}

static void train_windows(struct training *training, bool always_mirror)
{
    const struct detector *detector = training->detector;
    int windows = (int)detector->windows.count;
    struct box_examples *examples = training->examples = xcalloc(windows, sizeof *examples);
    add_first_examples(examples, detector, &training->lessons);
    if (!always_mirror)
        drop_misleading_mirrors(examples, detector, &training->lessons);
    parallel_for(windows, fit_window, training);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; round && i < windows; i++)
            drop_easy_negatives(&examples[i], &detector->windows.items[i].classifier);
        progress_note("learning from mistakes, round %d of %d", round + 1, ROUNDS);
        add_hard_negatives(examples, detector, &training->lessons, round);
        parallel_for(windows, fit_window, training);
    }
    progress_note("calibrating the scores");
    calibrate(training);
    for (int i = 0; i < windows; i++) {
        for (size_t k = 0; k < examples[i].all.count; k++)
            free(examples[i].all.items[k].features);
        free(examples[i].all.items);
    }
    free(examples);
}

static void learn(struct detector *detector, const struct learn_options *options,
                  struct output *out)
{
    bool always_mirror = options->augment && strcmp(options->augment, "flip") == 0;
    if (options->augment && !always_mirror && strcmp(options->augment, "none") != 0)
        fail_usage("with --boxes, --augment takes flip or none");
    if (options->width) {
        float cell = sampled_size(detector) / detector->window_cells;
        if (MIN(options->width, options->height) < cell ||
            MAX(options->width, options->height) > 32 * cell)
            fail_usage("the sides of this method's --size are from %g to %g", cell, 32 * cell);
        detector->window_cells = sqrtf((float)options->width * (float)options->height) / cell;
    }
    struct training training = { .detector = detector,
                                 .lessons = lessons_read(detector, options),
                                 .cost = options->cost };
    if (!training.lessons.views.all.count)
        fail("the pictures are too small to learn from");
    if (detector->backbone.net)
        make_base_maps(&training);
    train_windows(&training, always_mirror);
    if (options->mask_count)
        learn_mask_heads(detector, &training.lessons);
    progress_clear();
    detector_write(detector, out);
    lessons_free(&training.lessons);
    detector_free(detector);
}

void learn_detector(const struct learn_options *options, struct output *out)
{
    struct detector *detector = xcalloc(1, sizeof *detector);
    detector->channels = GRADIENT_CHANNELS;
    detector->window_cells = GRADIENT_WINDOW_CELLS;
    learn(detector, options, out);
}

void learn_rcnn(const struct learn_options *options, struct output *out)
{
    if (!options->network_path)
        fail_usage("--method rcnn needs --network FILE, such as ResNet-18's weights");
    struct detector *detector = xcalloc(1, sizeof *detector);
    detector->file = model_open(options->network_path);
    detector->backbone = backbone_of(net_from_model(detector->file), options->layer);
    detector->channels = MIN(detector->backbone.raw_channels, NETWORK_CHANNELS);
    detector->window_cells = NETWORK_WINDOW_CELLS;
    learn(detector, options, out);
}
