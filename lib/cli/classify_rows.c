/* A row, or a few, for each picture. */
#include "cli/classify_run.h"
#include "learn/classifier.h"
#include "learn/picture_batches.h"

#include <errno.h>

struct rows {
    struct classify_run *run;
    struct classifier classifier;
    char **columns;
    bool numbered;
    FILE *spool; /* an array's header states its height, so its rows wait here */
    int spooled;
};

void put_best_classes(struct classify_run *run, const float *scores, const char *name, long frame)
{
    static const char *const columns[] = { "image", "label", "score", NULL };
    struct table_writer *table = sink_table(&run->sink, columns);
    int classes = run->model->label_count;
    for (int k = 0; k < classes; k++)
        if (!isfinite(scores[k]))
            fail_at(name ? name : run->model->name, 0,
                    "frame %ld gets no scores: its values, or the model's, are too large", frame);
    for (int rank = 0, last = -1; rank < MIN(run->top, classes); rank++) {
        int best = -1;
        for (int k = 0; k < classes; k++) {
            bool left =
                last < 0 || scores[k] < scores[last] || (scores[k] == scores[last] && k > last);
            best = left && (best < 0 || scores[k] > scores[best]) ? k : best;
        }
        table_put_image(table, name, frame);
        table_put_text(table, run->model->labels[best]);
        table_put_fixed(table, scores[last = best], 5);
    }
}

static void put_features(struct rows *job, const float *values, const struct batch_picture *picture)
{
    int count = job->classifier.outputs;
    if (!job->columns) {
        job->columns = xcalloc((size_t)count + 2, sizeof *job->columns);
        for (int i = 0; i <= count; i++)
            job->columns[i] = i ? xprintf("f%d", i - 1) : xprintf("image");
    }
    struct table_writer *table = sink_table(&job->run->sink, (const char *const *)job->columns);
    table_put_image(table, picture->name, picture->frame);
    for (int i = 0; i < count; i++)
        table_put_real(table, values[i], 6);
}

static void unspool_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        if (fread(self->row[y], row_bytes(&self->info), 1, self->state) != 1)
            fail("cannot read a temporary file: %s", strerror(errno));
}

static void write_spool(struct rows *job)
{
    struct image_info info = picture_info(job->classifier.outputs, job->spooled, 1, DEPTH_FLOAT);
    if (fflush(job->spool) != 0)
        fail("cannot write a temporary file: %s", strerror(errno));
    rewind(job->spool);
    sink_image(&job->run->sink,
               source_new(&(struct stage){
                   .info = info, .run = unspool_band, .state = job->spool, .sequential = true }));
    frame_free();
    rewind(job->spool);
    job->spooled = 0;
}

static void spool_row(struct rows *job, const float *values)
{
    if (job->spooled++ == MAX_SIDE)
        fail("an array holds at most 2^20 pictures; number the output, or write a table");
    if ((!job->spool && !(job->spool = tmpfile())) ||
        fwrite(values, job->classifier.outputs * sizeof *values, 1, job->spool) != 1)
        fail("cannot write a temporary file: %s", strerror(errno));
    if (job->numbered)
        write_spool(job);
}

static void take_pictures(void *context, struct batch_picture *pictures, int count)
{
    struct rows *job = context;
    struct classify_run *run = job->run;
    struct image *images = xcalloc(count, sizeof *images);
    for (int i = 0; i < count; i++)
        images[i] = pictures[i].image;
    struct tensor results = classifier_run(&job->classifier, images, count);
    for (int i = 0; i < count; i++) {
        const float *values = tensor_slice(&results, i, 1).values;
        if (run->sink.format == FORMAT_NPY)
            spool_row(job, values);
        else if (run->gives_features)
            put_features(job, values, &pictures[i]);
        else
            put_best_classes(run, values, pictures[i].name, pictures[i].frame);
        if (job->numbered || (i == count - 1 && !job->spooled))
            sink_end_frame(&run->sink);
    }
    tensor_free(&results);
    free(images);
}

void classify_pictures(struct classify_run *run)
{
    struct rows job = { run, classifier_open(run->model, run->gives_features, run->layer),
                        .numbered = !run->sink.out };
    read_picture_batches(&(struct batch_plan){ run->files.paths.items, (int)run->files.paths.count,
                                               job.classifier.side, job.classifier.batch,
                                               take_pictures, &job });
    if (job.spooled) {
        write_spool(&job);
        sink_end_frame(&run->sink);
    }
    if (job.spool)
        fclose(job.spool);
    for (char **column = job.columns; column && *column; column++)
        free(*column);
    free(job.columns);
    classifier_free(&job.classifier);
}
