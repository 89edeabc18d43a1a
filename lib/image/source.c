#include "image/source.h"

#include "base/progress.h"
#include "base/threads.h"
#include "image/frame.h"

#include <pthread.h>
#include <stdatomic.h>

enum { BAND_BYTES = 128 << 10, BAND_MULTIPLE = 16, WORK_WORTH_THREADS = 1 << 19 };

enum band_state { BAND_EMPTY, BAND_RUNNING, BAND_READY, BAND_RELEASED };

struct band {
    enum band_state state;
    void *buffer;
};

/* A reader's hold on a source: it may still ask for rows from `first_row` down. */
struct hold {
    int first_row;
    struct hold *next;
};

struct schedule {
    struct stage stage;
    struct band *bands;
    int band_count;
    int finished;        /* bands before this one need their inputs no more */
    atomic_int released; /* bands before this one are freed */
    struct hold *readers, *input_holds;
    double work; /* samples in this stage and all before it */
};

/* One lock guards all schedules; it is held only between bands. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct span band_span(const struct source *source, int band)
{
    int rows = source->schedule->stage.band_rows;
    return (struct span){ band * rows, MIN((band + 1) * rows, source->info.height) };
}

static struct span needed_rows(const struct source *source, int index, int band)
{
    const struct stage *stage = &source->schedule->stage;
    struct span rows = band_span(source, band);
    if (stage->needs)
        rows = stage->needs(source, index, rows);
    else
        rows = (struct span){ rows.begin - stage->margin, rows.end + stage->margin };
    int height = source->inputs[index]->info.height;
    return (struct span){ CLAMP(rows.begin, 0, height), CLAMP(rows.end, 0, height) };
}

static void add_reader(struct source *source, struct hold *hold)
{
    hold->next = source->schedule->readers;
    source->schedule->readers = hold;
}

/* Frees the bands that all readers have passed, and moves this stage's own holds down. */
static void advance(struct source *source)
{
    struct schedule *schedule = source->schedule;
    int first_held = schedule->readers ? source->info.height : 0;
    for (const struct hold *hold = schedule->readers; hold; hold = hold->next)
        first_held = MIN(first_held, hold->first_row);

    for (; schedule->released < schedule->band_count; schedule->released++) {
        struct band *band = &schedule->bands[schedule->released];
        if (band_span(source, schedule->released).end > first_held || band->state == BAND_RUNNING ||
            (band->state == BAND_EMPTY && schedule->stage.sequential))
            break;
        buffer_free(band->buffer);
        *band = (struct band){ BAND_RELEASED, NULL };
    }

    int before = schedule->finished;
    while (schedule->finished < schedule->band_count &&
           schedule->bands[schedule->finished].state >= BAND_READY)
        schedule->finished++;
    for (int i = 0; i < source->input_count && schedule->finished > before; i++) {
        schedule->input_holds[i].first_row = schedule->finished < schedule->band_count
                                                 ? needed_rows(source, i, schedule->finished).begin
                                                 : source->inputs[i]->info.height;
        advance(source->inputs[i]);
    }
}

static void fetch(struct source *source, struct span rows);

/* Entered and left with the lock held. */
static void compute(struct source *source, int index)
{
    struct schedule *schedule = source->schedule;
    struct band *band = &schedule->bands[index];
    struct span rows = band_span(source, index);
    band->state = BAND_RUNNING;
    for (int i = 0; i < source->input_count - schedule->stage.optional_inputs; i++)
        fetch(source->inputs[i], needed_rows(source, i, index));
    pthread_mutex_unlock(&lock);

    if (!schedule->stage.borrows) {
        size_t stride = row_bytes(&source->info);
        uint8_t *buffer = band->buffer = buffer_alloc(stride * (size_t)(rows.end - rows.begin));
        for (int y = rows.begin; y < rows.end; y++)
            source->row[y] = buffer + (size_t)(y - rows.begin) * stride;
    }
    size_t mark = scratch_mark();
    schedule->stage.run(source, rows);
    scratch_release(mark);

    pthread_mutex_lock(&lock);
    band->state = BAND_READY;
    advance(source);
    pthread_cond_broadcast(&changed);
}

/* Computes the first band before `end` that nobody has started, or else waits for a change.
 * Always the first, since a thread that ran far ahead would keep all rows in between alive. */
static void compute_or_wait(struct source *source, int end)
{
    struct schedule *schedule = source->schedule;
    if (schedule->stage.sequential)
        end = MIN(end, schedule->finished + 1);
    for (int index = schedule->finished; index < MIN(end, schedule->band_count); index++) {
        if (schedule->bands[index].state == BAND_EMPTY) {
            compute(source, index);
            return;
        }
    }
    pthread_cond_wait(&changed, &lock);
}

static void fetch(struct source *source, struct span rows)
{
    const struct schedule *schedule = source->schedule;
    if (rows.begin >= rows.end)
        return;
    int end = divide_up(rows.end, schedule->stage.band_rows);
    /* While another thread has a band that we need, working ahead beats sleeping. */
    int ahead = thread_count() - 1;
    for (int index = rows.begin / schedule->stage.band_rows; index < end; index++)
        while (schedule->bands[index].state < BAND_READY)
            compute_or_wait(source, end + ahead);
}

void source_fetch_optional(const struct source *self, struct span rows)
{
    const struct stage *stage = &self->schedule->stage;
    pthread_mutex_lock(&lock);
    for (int i = self->input_count - stage->optional_inputs; i < self->input_count; i++)
        fetch(self->inputs[i], needed_rows(self, i, rows.begin / stage->band_rows));
    pthread_mutex_unlock(&lock);
}

static void finish(void *context)
{
    struct source *source = context;
    struct schedule *schedule = source->schedule;
    if (schedule->stage.sequential && !source->input_count) {
        struct hold nothing = { .first_row = source->info.height };
        schedule->readers = &nothing;
        pthread_mutex_lock(&lock);
        while (schedule->finished < schedule->band_count)
            compute(source, schedule->finished);
        pthread_mutex_unlock(&lock);
        schedule->readers = NULL;
    }
    for (int index = schedule->released; index < schedule->band_count; index++)
        buffer_free(schedule->bands[index].buffer);
    free(source->row);
}

static int default_band_rows(const struct stage *stage)
{
    size_t widest = MAX(row_bytes(&stage->info), 1);
    for (int i = 0; i < stage->input_count; i++)
        widest = MAX(widest, row_bytes(&stage->inputs[i]->info));
    int rows = (int)(BAND_BYTES / widest);
    if (!stage->input_count)
        return MAX(rows, 1);
    return round_up(MAX(MAX(rows, 2 * stage->margin), 1), BAND_MULTIPLE);
}

struct source *source_new(const struct stage *stage)
{
    struct source *source = frame_alloc(sizeof *source);
    struct schedule *schedule = frame_alloc(sizeof *schedule);
    int count = stage->input ? 1 : stage->input_count;
    struct source **inputs = frame_alloc((size_t)(count + 1) * sizeof(struct source *));
    for (int i = 0; i < count; i++)
        inputs[i] = stage->input ? stage->input : stage->inputs[i];
    *source = (struct source){ .info = stage->info,
                               .row = xcalloc(stage->info.height, sizeof(uint8_t *)),
                               .state = stage->state,
                               .input = inputs[0],
                               .inputs = inputs,
                               .input_count = count,
                               .schedule = schedule };

    schedule->stage = *stage;
    schedule->stage.inputs = inputs;
    schedule->stage.input_count = count;
    int band_rows = stage->band_rows ? stage->band_rows : default_band_rows(&schedule->stage);
    schedule->stage.band_rows = MAX(MIN(band_rows, stage->info.height), 1);
    schedule->band_count = divide_up(stage->info.height, schedule->stage.band_rows);
    schedule->bands = frame_alloc((size_t)schedule->band_count * sizeof(struct band));
    schedule->input_holds = frame_alloc((size_t)count * sizeof(struct hold));
    schedule->work = (double)row_samples(&stage->info) * stage->info.height;
    if (stage->costly)
        schedule->work *= 64;
    for (int i = 0; i < count; i++) {
        schedule->input_holds[i].first_row = needed_rows(source, i, 0).begin;
        add_reader(inputs[i], &schedule->input_holds[i]);
        schedule->work += inputs[i]->schedule->work;
    }
    frame_defer(finish, source);
    return source;
}

static void point_at_image(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] = image_row(self->state, y);
}

struct source *source_of_image(const struct image *image)
{
    return source_new(&(struct stage){
        .info = image->info, .run = point_at_image, .state = FRAME_COPY(*image), .borrows = true });
}

struct drain {
    struct source *source;
    void (*consume)(void *context, const struct source *source, struct span rows);
    void *context;
    struct hold *hold;
    int next; /* band to consume */
    bool consuming;
};

/* Whichever thread is free consumes the next band, so that writing overlaps computing. */
static void drain_on_thread(void *context, int thread)
{
    (void)thread;
    struct drain *drain = context;
    const struct schedule *schedule = drain->source->schedule;
    pthread_mutex_lock(&lock);
    while (drain->next < schedule->band_count) {
        if (drain->consuming || schedule->bands[drain->next].state < BAND_READY) {
            compute_or_wait(drain->source, drain->next + 2 * thread_count());
            continue;
        }
        struct span rows = band_span(drain->source, drain->next);
        drain->consuming = true;
        pthread_mutex_unlock(&lock);
        if (drain->consume)
            drain->consume(drain->context, drain->source, rows);
        scratch_release(0);
        progress_report((double)rows.end / drain->source->info.height);
        pthread_mutex_lock(&lock);
        drain->consuming = false;
        drain->next++;
        drain->hold->first_row = rows.end;
        advance(drain->source);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
}

void source_drain(struct source *source,
                  void (*consume)(void *context, const struct source *source, struct span rows),
                  void *context)
{
    struct drain drain = { source, consume, context, frame_alloc(sizeof(struct hold)), 0, false };
    add_reader(source, drain.hold);
    bool small = source->schedule->work < WORK_WORTH_THREADS;
    parallel_for(small ? 1 : thread_count(), drain_on_thread, &drain);
}

void source_keep(struct source *source)
{
    check_holdable(image_name(&source->info), &source->info);
    add_reader(source, frame_alloc(sizeof(struct hold)));
}

void source_load(struct source *source)
{
    source_keep(source);
    source_drain(source, NULL, NULL);
}

static void copy_to_image(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        memcpy(image_row(self->state, y), self->input->row[y], row_bytes(&self->info));
}

struct image source_to_image(struct source *source)
{
    struct image image = image_alloc(&source->info);
    source_scan((struct stage){ .input = source, .run = copy_to_image, .state = &image });
    return image;
}

void source_scan(struct stage stage)
{
    const struct source *first = stage.inputs ? stage.inputs[0] : stage.input;
    if (first && !stage.info.height)
        stage.info = first->info;
    stage.borrows = true;
    source_drain(source_new(&stage), NULL, NULL);
}

int source_rows_released(const struct source *source)
{
    return MIN(source->schedule->released * source->schedule->stage.band_rows, source->info.height);
}

struct span all_input_rows(const struct source *self, int index, struct span rows)
{
    (void)rows;
    return (struct span){ 0, self->inputs[index]->info.height };
}

int source_band_rows(const struct source *source)
{
    return source->schedule->stage.band_rows;
}

bool source_is_made_by(const struct source *source, band_fn *run)
{
    return source->schedule->stage.run == run;
}
