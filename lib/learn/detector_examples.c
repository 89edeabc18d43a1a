#include "base/random.h"
#include "base/threads.h"
#include "learn/detector_lessons.h"

/* What one window learns from, if there are few windows. */
enum {
    OBJECT_EXAMPLES = 1600,
    MOVE_EXAMPLES = 2400,
    FIRST_NEGATIVES = 1500,
    HARD_NEGATIVES = 2000
};
enum { FULL_WINDOWS = 4 };
#define LEAST_PART 0.25
#define NEAR_OVERLAP 0.35
#define EASY_SCORE (-1.25F)
#define MOST_ASYMMETRY 0.35

struct gathering {
    const struct detector *detector;
    const struct lessons *lessons;
    struct box_examples *found; /* by view, then window */
    const int *objects;         /* how many each window has */
    int round;
};

/* A part of a budget. It is rounded at random, so that a large set is thinned to fit. */
static int share_of(const struct detector *detector, int budget, size_t takers, int most,
                    uint64_t key)
{
    double part = CLAMP(FULL_WINDOWS / (double)detector->windows.count, LEAST_PART, 1);
    return (int)fmin(budget * part / (double)MAX(takers, 1) + random_unit(key, 7), most);
}

static struct box_example *add_example(const struct gathering *job,
                                       const struct view_pyramid *pyramid, int window,
                                       struct rect box, enum example_role role)
{
    const struct detector *detector = job->detector;
    int view = (int)(pyramid->view - job->lessons->views.all.items);
    struct box_examples *examples = &job->found[view * detector->windows.count + window];
    size_t length = window_length(detector, &detector->windows.items[window]);
    struct box_example example = { .features = xmalloc(length * sizeof(float) + BUFFER_SLACK),
                                   .role = role,
                                   .view = view };
    describe_box(example.features, pyramid, &detector->windows.items[window], box);
    *LIST_ADD(examples->all) = example;
    return &examples->all.items[examples->all.count - 1];
}

bool near_object(const struct view *view, struct rect box, int label, bool only_ignored)
{
    const struct lesson *lesson = lesson_of(view);
    box = rect_clipped(view_rect(view, box), view->picture->octaves.width,
                       view->picture->octaves.height);
    for (size_t i = 0; i < lesson->objects.count; i++) {
        const struct known_object *object = &lesson->objects.items[i];
        if (object->label != label || (only_ignored && !object->ignored))
            continue;
        if (rect_overlap(box, object->rect) > NEAR_OVERLAP ||
            (object->ignored && rect_shared_area(box, object->rect) > rect_area(box) / 2))
            return true;
    }
    return false;
}

/* A box of the window's shape, within `miss` times the steps at which windows are tried. */
static struct rect window_about(const struct detector *detector, const struct object_window *window,
                                struct rect box, double miss, uint64_t key)
{
    double cell = rect_size(box) / detector->window_cells *
                  exp2(level_step(detector) * miss * (random_unit(key, 4) - 0.5));
    double x = box.x + box.width / 2 + cell * miss * (random_unit(key, 5) - 0.5);
    double y = box.y + box.height / 2 + cell * miss * (random_unit(key, 6) - 0.5);
    return (struct rect){ x - cell * window->width / 2, y - cell * window->height / 2,
                          cell * window->width, cell * window->height };
}

static void add_object(const struct gathering *job, const struct view_pyramid *pyramid, int index,
                       struct rect box, uint64_t key)
{
    const struct detector *detector = job->detector;
    const struct object_window *window = &detector->windows.items[index];
    int count = share_of(detector, OBJECT_EXAMPLES, job->objects[index], 12, key);
    if (count)
        add_example(job, pyramid, index, box, ROLE_OBJECT)->exact = true;
    key = random_key(key, pyramid->view->mirrored); /* both sides chose alike, and now part */
    for (int i = 1; i < count; i++) {
        key = random_key(key, 0);
        struct rect near =
            i % 2 ? window_about(detector, window, box, 0.8, key) : jittered(box, 0.05, key);
        if (rect_overlap(near, box) > 0.5)
            add_example(job, pyramid, index, near, ROLE_OBJECT);
    }
    for (int i = share_of(detector, MOVE_EXAMPLES, job->objects[index], 24, key); i--;) {
        key = random_key(key, 0);
        struct rect near = random_unit(key, 8) < 0.5F
                               ? jittered(window_about(detector, window, box, 1, key), 0.08, key)
                               : jittered(box, 0.2, key);
        float *move = add_example(job, pyramid, index, near, ROLE_TO_MOVE)->move;
        move[0] = (float)((box.x + box.width / 2 - near.x) / near.width - 0.5);
        move[1] = (float)((box.y + box.height / 2 - near.y) / near.height - 0.5);
        move[2] = (float)log(box.width / near.width);
        move[3] = (float)log(box.height / near.height);
    }
}

static void add_random_negatives(const struct gathering *job, const struct view_pyramid *pyramid,
                                 int index, uint64_t key)
{
    const struct object_window *window = &job->detector->windows.items[index];
    struct rect region = pyramid->view->region;
    int count = share_of(job->detector, FIRST_NEGATIVES, job->lessons->views.all.count, 100, key);
    for (int i = 0; i < count; i++, key = random_key(key, 0)) {
        double cell = pyramid->levels[random_bits(key, 0) % pyramid->count].grid.step_x;
        struct rect box = { 0, 0, cell * window->width, cell * window->height };
        box.x = region.x + (region.width - box.width / 2) * random_unit(key, 1) - box.width / 4;
        box.y = region.y + (region.height - box.height / 2) * random_unit(key, 2) - box.height / 4;
        if (!near_object(pyramid->view, box, window->label, false))
            add_example(job, pyramid, index, box, ROLE_BACKGROUND);
    }
}

static void gather_first(void *context, int index)
{
    const struct gathering *job = context;
    const struct view *view = &job->lessons->views.all.items[index];
    const struct lesson *lesson = lesson_of(view);
    struct view_pyramid pyramid = view_pyramid_of(job->detector, view);
    for (int window = 0; window < (int)job->detector->windows.count; window++) {
        uint64_t key = random_key(random_key(job->lessons->seed, index - view->mirrored), window);
        for (size_t i = 0; i < lesson->objects.count; i++)
            if (window_suits(job->detector, window, view, &lesson->objects.items[i]))
                add_object(job, &pyramid, window, view_rect(view, lesson->objects.items[i].rect),
                           random_key(key, i + 1));
        add_random_negatives(job, &pyramid, window, random_key(~key, index));
    }
    view_pyramid_free(&pyramid);
}

static bool has_mirror(const struct views *views, size_t index)
{
    return index + 1 < views->all.count && views->all.items[index + 1].mirrored;
}

/* A view and its mirror image take turns. */
static void gather_hard(void *context, int index)
{
    const struct gathering *job = context;
    const struct views *views = &job->lessons->views;
    const struct view *view = &views->all.items[index];
    if (job->round % 2 ? has_mirror(views, index) : view->mirrored)
        return;
    struct view_pyramid pyramid = view_pyramid_of(job->detector, view);
    struct candidates candidates = find_candidates(&pyramid);
    int most = share_of(job->detector, 2 * HARD_NEGATIVES, views->all.count, 100,
                        random_key(job->round, index));
    int *taken = xcalloc(job->detector->windows.count, sizeof *taken);
    for (size_t i = 0; i < candidates.all.count; i++) {
        const struct candidate *candidate = &candidates.all.items[i];
        int window = candidate->window, label = job->detector->windows.items[window].label;
        struct rect box =
            candidate->moved_score > candidate->first_score ? candidate->moved : candidate->first;
        if (taken[window] < most && !near_object(view, box, label, false)) {
            add_example(job, &pyramid, window, box, ROLE_BACKGROUND);
            taken[window]++;
        }
    }
    free(taken);
    free(candidates.all.items);
    view_pyramid_free(&pyramid);
}

static void gather(struct box_examples *examples, struct gathering job,
                   void (*gather_view)(void *context, int index))
{
    size_t windows = job.detector->windows.count, views = job.lessons->views.all.count;
    job.found = xcalloc(views * windows + 1, sizeof *job.found);
    parallel_for((int)views, gather_view, &job);
    for (size_t i = 0; i < views * windows; i++) {
        for (size_t k = 0; k < job.found[i].all.count; k++)
            *LIST_ADD(examples[i % windows].all) = job.found[i].all.items[k];
        free(job.found[i].all.items);
    }
    free(job.found);
}

void add_first_examples(struct box_examples *examples, const struct detector *detector,
                        const struct lessons *lessons)
{
    int *objects = xcalloc(detector->windows.count, sizeof *objects);
    for (size_t i = 0; i < lessons->views.all.count; i++) {
        const struct view *view = &lessons->views.all.items[i];
        for (size_t k = 0; k < lesson_of(view)->objects.count; k++)
            for (size_t w = 0; w < detector->windows.count; w++)
                objects[w] +=
                    window_suits(detector, (int)w, view, &lesson_of(view)->objects.items[k]);
    }
    gather(examples, (struct gathering){ detector, lessons, NULL, objects, 0 }, gather_first);
    free(objects);
}

void add_hard_negatives(struct box_examples *examples, const struct detector *detector,
                        const struct lessons *lessons, int round)
{
    gather(examples, (struct gathering){ detector, lessons, NULL, NULL, round }, gather_hard);
}

/* How far the mean object is from its mirror image, over how far it is from the background. Squared
 * distances leave out each example's product with itself, so that noise adds nothing. */
static double asymmetry(const struct box_examples *examples, const struct views *views, int length)
{
    enum { PLAIN, MIRRORED, BACKGROUND };
    LIST(const float *) rows[3] = { 0 };
    for (size_t i = 0; i < examples->all.count; i++) {
        const struct box_example *example = &examples->all.items[i];
        int kind = example->exact ? views->all.items[example->view].mirrored : BACKGROUND;
        if (example->exact || example->role == ROLE_BACKGROUND)
            *LIST_ADD(rows[kind]) = example->features;
    }
    size_t count = MIN(rows[PLAIN].count, rows[MIRRORED].count);
    double *ground = xcalloc(5 * (size_t)length, sizeof *ground), *sums = ground + length;
    for (size_t i = 0; i < rows[BACKGROUND].count; i++)
        for (int k = 0; k < length; k++)
            ground[k] += rows[BACKGROUND].items[i][k] / (double)rows[BACKGROUND].count;
    double squares[2] = { 0 };
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < (size_t)length; k++) {
            double plain = rows[PLAIN].items[i][k];
            double apart[] = { plain - rows[MIRRORED].items[i][k], plain - ground[k] };
            for (int d = 0; d < 2; d++) {
                squares[d] += apart[d] * sums[2 * k + d];
                sums[2 * k + d] += apart[d];
            }
        }
    free(ground);
    for (int kind = 0; kind < COUNT(rows); kind++)
        free(rows[kind].items);
    return squares[1] > 0 ? squares[0] / squares[1] : 0;
}

static void keep_example(struct box_examples *examples, size_t *kept, size_t index, bool keep)
{
    if (keep)
        examples->all.items[(*kept)++] = examples->all.items[index];
    else
        free(examples->all.items[index].features);
}

void drop_misleading_mirrors(struct box_examples *examples, const struct detector *detector,
                             struct lessons *lessons)
{
    struct views *views = &lessons->views;
    int *places = xcalloc(views->all.count + 1, sizeof *places), count = 0;
    for (size_t w = 0; w < detector->windows.count; w++) {
        int length = window_length(detector, &detector->windows.items[w]);
        bool sided = asymmetry(&examples[w], views, length) > MOST_ASYMMETRY;
        for (size_t i = 0; sided && i < examples[w].all.count; i++) {
            const struct box_example *example = &examples[w].all.items[i];
            if (example->exact && views->all.items[example->view].mirrored)
                places[example->view] = -1;
        }
    }
    for (size_t i = 0; i < views->all.count; i++) {
        if (places[i] < 0)
            buffer_free(views->all.items[i].base.values);
        else
            views->all.items[places[i] = count++] = views->all.items[i];
    }
    views->all.count = count;
    for (struct box_examples *own = examples; own < examples + detector->windows.count; own++) {
        size_t kept = 0;
        for (size_t i = 0; i < own->all.count; i++) {
            own->all.items[i].view = places[own->all.items[i].view];
            keep_example(own, &kept, i, own->all.items[i].view >= 0);
        }
        own->all.count = kept;
    }
    free(places);
}

void drop_easy_negatives(struct box_examples *examples, const struct linear_model *classifier)
{
    size_t kept = 0;
    for (size_t i = 0; i < examples->all.count; i++) {
        float score = 0;
        if (examples->all.items[i].role == ROLE_BACKGROUND)
            linear_scores(&score, classifier, examples->all.items[i].features);
        keep_example(examples, &kept, i, score > EASY_SCORE);
    }
    examples->all.count = kept;
}
