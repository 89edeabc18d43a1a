/* The passes of a mask head are fitted in turn, each on what the earlier ones make of the objects.
 */
#include "base/fail.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/threads.h"
#include "learn/detector_lessons.h"
#include "learn/detector_masks.h"

enum { MOST_OBJECTS = 400, HEAD_EXAMPLES = 30000, MOST_FROM_AN_OBJECT = 600 };

struct masked_object {
    const struct known_object *known;
    int view;
    struct mask_work work;
};

struct head_training {
    const struct detector *detector;
    const struct lessons *lessons;
    struct mask_head *head;
    LIST(struct masked_object) objects;
    int pass, each; /* examples from each object */
    float *cues;
    int *classes;
};

static void collect_objects(struct head_training *job, int window)
{
    for (size_t i = 0; i < job->lessons->views.all.count; i++) {
        const struct view *view = &job->lessons->views.all.items[i];
        for (size_t k = 0; !view->mirrored && k < lesson_of(view)->objects.count; k++) {
            const struct known_object *known = &lesson_of(view)->objects.items[k];
            if (known->mask && window_suits(job->detector, window, view, known))
                *LIST_ADD(job->objects) = (struct masked_object){ .known = known, .view = (int)i };
        }
    }
    size_t count = MIN(job->objects.count, MOST_OBJECTS);
    for (size_t i = 0; i < count; i++) {
        struct masked_object *object = &job->objects.items[i];
        *object = job->objects.items[i * job->objects.count / count];
        object->work =
            mask_work_new(&job->lessons->views.all.items[object->view], object->known->mask_box);
    }
    job->objects.count = count;
}

static float *mean_shape(const struct head_training *job)
{
    float *shape = xcalloc((size_t)SHAPE_SIDE * SHAPE_SIDE, sizeof *shape);
    for (size_t i = 0; i < job->objects.count; i++) {
        const struct masked_object *object = &job->objects.items[i];
        const struct sample_grid *grid = &object->work.mask.grid;
        for (int y = 0; y < 2 * SHAPE_SIDE; y++)
            for (int x = 0; x < 2 * SHAPE_SIDE; x++) {
                int row = (2 * y + 1) * grid->height / (4 * SHAPE_SIDE);
                int column = (2 * x + 1) * grid->width / (4 * SHAPE_SIDE);
                shape[y / 2 * SHAPE_SIDE + x / 2] +=
                    object->known->mask[row * grid->width + column];
            }
    }
    float all = 4 * (float)job->objects.count, doubt = 1 + all / 100;
    for (int i = 0; i < SHAPE_SIDE * SHAPE_SIDE; i++) /* scaled to be like the map's features */
        shape[i] = logf((shape[i] + doubt) / (all - shape[i] + doubt)) / 4;
    return shape;
}

/* Runs the pass before, if any, and takes examples for this one. */
static void advance_object(void *context, int index)
{
    const struct head_training *job = context;
    const struct masked_object *object = &job->objects.items[index];
    struct view_pyramid pyramid = { 0 };
    if (job->pass <= 1)
        pyramid = view_pyramid_of(job->detector, &job->lessons->views.all.items[object->view]);
    if (job->pass)
        mask_pass(&object->work, job->head, job->pass - 1, &pyramid);
    float *cues = mask_cues(&object->work, job->head, job->pass, &pyramid);
    size_t length = mask_cue_count(job->detector, job->pass);
    const struct sample_grid *grid = &object->work.mask.grid;
    for (size_t i = 0, at = (size_t)index * job->each; i < (size_t)job->each; i++, at++) {
        size_t sample = random_bits(random_key(job->lessons->seed, job->pass), (uint32_t)at) %
                        ((size_t)grid->width * grid->height);
        memcpy(job->cues + at * length, cues + sample * length, length * sizeof *cues);
        job->classes[at] = object->known->mask[sample];
    }
    buffer_free(cues);
    view_pyramid_free(&pyramid);
}

static void fit_pass(struct head_training *job)
{
    int length = mask_cue_count(job->detector, job->pass);
    size_t count = job->objects.count * job->each;
    job->cues = buffer_alloc(count * length * sizeof(float));
    job->classes = xmalloc(count * sizeof(int));
    parallel_for((int)job->objects.count, advance_object, job);
    const float **rows = xmalloc(count * sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = job->cues + i * length;
    struct linear_settings settings = { LOSS_LOGISTIC, job->pass ? 0.02 : 1, job->lessons->seed };
    job->head->passes[job->pass] = linear_train_binary(
        (struct feature_rows){ rows, (int)count, length }, job->classes, &settings);
    free(rows);
    free(job->classes);
    buffer_free(job->cues);
}

void learn_mask_heads(struct detector *detector, const struct lessons *lessons)
{
    bool any = false;
    for (size_t i = 0; i < detector->windows.count; i++) {
        struct head_training job = { detector, lessons, .head = &detector->windows.items[i].mask };
        collect_objects(&job, (int)i);
        if (!job.objects.count)
            continue;
        any = true;
        progress_note("learning the masks of %s",
                      detector->labels.items[detector->windows.items[i].label]);
        job.head->shape = mean_shape(&job);
        job.each = MIN(HEAD_EXAMPLES / (int)job.objects.count, MOST_FROM_AN_OBJECT);
        for (; job.pass < MASK_PASSES; job.pass++)
            fit_pass(&job);
        for (size_t k = 0; k < job.objects.count; k++) {
            free(job.objects.items[k].work.colors);
            free(job.objects.items[k].work.mask.odds);
        }
        free(job.objects.items);
    }
    if (!any)
        fail("the masks mark nothing within the boxes; 0 is background");
}
