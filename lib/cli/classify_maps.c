/* A map for each picture. */
#include "base/threads.h"
#include "cli/classify_run.h"
#include "learn/classifier.h"
#include "learn/picture_batches.h"
#include "learn/pixel_classifier.h"
#include "net/picture.h"
#include "segment/overlay.h"

struct maps {
    struct classify_run *run;
    struct pixel_classifier classifier;
    const struct batch_picture *pictures;
    struct pixel_scores *scores;
};

static void scale_size(int *width, int *height, double scale, const struct image_info *info)
{
    check_image_size(image_name(info), (int64_t)ceil(*width * scale),
                     (int64_t)ceil(*height * scale), 1);
    *width = (int)fmax(round(*width * scale), 1);
    *height = (int)fmax(round(*height * scale), 1);
}

static void score_picture(void *context, int index)
{
    const struct maps *job = context;
    const struct batch_picture *picture = &job->pictures[index];
    int width = picture->width, height = picture->height;
    if (job->run->scale > 0)
        scale_size(&width, &height, job->run->scale, &picture->image.info);
    else
        working_size(&width, &height, job->classifier.area);
    job->scores[index] = score_pixels(&job->classifier, &picture->image, width, height);
}

/* A class's score is the share of the picture that it takes. */
static void put_shares(struct classify_run *run, struct source *labels,
                       const struct batch_picture *picture)
{
    struct runs runs = runs_of(labels, NULL, NULL);
    int64_t *areas = frame_alloc(run->model->label_count * sizeof *areas);
    float *shares = frame_alloc(run->model->label_count * sizeof *shares);
    int64_t pixels = areas[0] = (int64_t)runs.width * runs.height;
    for (size_t i = 0; i < runs.count; i++) {
        areas[runs.items[i].label] += runs.items[i].end - runs.items[i].begin;
        areas[0] -= runs.items[i].end - runs.items[i].begin;
    }
    for (int k = 0; k < run->model->label_count; k++)
        shares[k] = (float)((double)areas[k] / (double)pixels);
    put_best_classes(run, shares, picture->name, picture->frame);
}

static void put_scores(struct classify_run *run, const struct pixel_scores *scores,
                       const struct batch_picture *picture)
{
    const struct tensor *logits = &scores->logits.cells;
    for (size_t i = 0; i < tensor_picture_size(logits); i++)
        if (!isfinite(logits->values[i]))
            fail_at(image_name(&picture->image.info), 0,
                    "there are no scores: the picture's values, or the model's, are too large");
    struct source *map =
        pixel_scores_image(scores, picture->width, picture->height, run->sink.format != FORMAT_NPY);
    if (run->draws) {
        struct runs runs = runs_of(map, NULL, NULL);
        map = draw_overlay(&runs, source_of_image(&picture->image), OVERLAY_COLORS);
    }
    if (is_table_format(run->sink.format))
        put_shares(run, map, picture);
    else
        sink_image(&run->sink, map);
    frame_free();
    sink_end_frame(&run->sink);
}

static void take_pictures(void *context, struct batch_picture *pictures, int count)
{
    struct maps *job = context;
    job->pictures = pictures;
    /* Pictures that cannot each have a thread share them all. */
    int together = job->run->scale > 0 ? 0 : count - count % thread_count();
    parallel_for(together, score_picture, job);
    for (int i = 0; i < count; i++) {
        if (i >= together)
            score_picture(job, i);
        put_scores(job->run, &job->scores[i], &pictures[i]);
        tensor_free(&job->scores[i].logits.cells);
    }
}

void classify_pixels(struct classify_run *run)
{
    int batch = 2 * thread_count();
    struct maps job = { run, pixel_classifier_from_model(run->model),
                        .scores = xcalloc(batch, sizeof *job.scores) };
    int side = run->draws || run->scale > 0 ? 0 : (int)ceil(sqrt(job.classifier.area));
    read_picture_batches(&(struct batch_plan){ run->files.paths.items, (int)run->files.paths.count,
                                               side, batch, take_pictures, &job });
    free(job.scores);
    pixel_classifier_free(&job.classifier);
}

static void put_cells(struct sink *sink, const struct tensor *cells)
{
    struct image map = { { cells->width, cells->height, cells->channels, SAMPLE_FLOAT, 1,
                           .kind = KIND_DATA },
                         (uint8_t *)cells->values };
    sink_image(sink, source_of_image(FRAME_COPY(map)));
}

void classify_windows(struct classify_run *run)
{
    struct classifier classifier = classifier_open(run->model, run->gives_features, run->layer);
    const struct net *net = classifier.features.net;
    if (features_length(&classifier.features) || classifier.features.standardizes)
        fail_usage("--dense applies only to a network that classifies, and %s is of kind %s",
                   run->model->name, run->model->kind);
    struct net_runner *runner =
        net_runner_new(net, (struct net_run_options){ .layer = classifier.layer, .dense = true });
    struct image_stream stream = stream_begin(run->files.paths.items, (int)run->files.paths.count);
    for (struct source *frame; (frame = stream_next(&stream));) {
        int width = frame->info.width, height = frame->info.height;
        scale_size(&width, &height, run->scale > 0 ? run->scale : 1, &frame->info);
        if (!net_map_of(runner, 0, height, width).width)
            fail_at(image_name(&frame->info), 0,
                    "%dx%d is too small for the network's %dx%d window; give a larger --scale",
                    width, height, net->layers->width, net->layers->height);
        struct tensor input = tensor_alloc(1, height, width, net->layers->channels);
        struct image picture = source_to_image(frame);
        picture_levels(input.values, &picture,
                       (struct input_shape){ width, height, input.channels });
        image_free(&picture);
        net_normalize(net, input.values, (size_t)width * height);
        struct tensor cells = net_run(runner, &input);
        if (classifier.needs_softmax)
            softmax_rows(cells.values, cells.values, (size_t)cells.height * cells.width,
                         cells.channels);
        put_cells(&run->sink, &cells);
        frame_end();
        sink_end_frame(&run->sink);
        tensor_free(&cells);
        tensor_free(&input);
    }
    net_runner_free(runner);
    classifier_free(&classifier);
}
