#include "cli/segment_run.h"

#include "draw/false_color.h"
#include "segment/markers.h"
#include "segment/overlay.h"
#include "segment/score_maps.h"

static struct box box_within(struct region box, const struct image_info *info)
{
    int64_t left = MAX(box.x, 0), right = MIN((int64_t)box.x + box.width, info->width);
    int64_t top = MAX(box.y, 0), bottom = MIN((int64_t)box.y + box.height, info->height);
    if (left >= right || top >= bottom)
        fail_at(image_name(info), 0, "the box %dx%d%+d%+d lies outside the %dx%d picture",
                box.width, box.height, box.x, box.y, info->width, info->height);
    if (right - left < box.width || bottom - top < box.height)
        WARN_ONCE("the box reaches outside the %dx%d picture, and is cut to fit", info->width,
                  info->height);
    return (struct box){ (int)left, (int)top, (int)(right - left), (int)(bottom - top) };
}

static const struct runs *marks_from(const struct companion *file, const struct image_info *like,
                                     bool apart)
{
    if (!file->path)
        return NULL;
    struct runs marks = markers_of_image(companion_frame(file, like), apart);
    if (!marks.count)
        fail_at(file->path, 0, "nothing is marked: every pixel is 0 or clear");
    return FRAME_COPY(marks);
}

static void place_marks(struct segment_job *job, const struct segment_run *run)
{
    const struct image_info *info = &job->picture->info;
    bool apart = job->method == SEGMENT_GROW || job->method == SEGMENT_WATERSHED;
    if (run->box.width)
        job->box = box_within(run->box, info);
    job->markers = marks_from(&run->markers, info, apart);
    job->background = marks_from(&run->background, info, false);
    if (!run->points.count)
        return;
    /* A smaller contour could not inflate against its own curvature. */
    int reach = job->by == BY_CONTRAST ? 3 : 1;
    struct runs dots =
        markers_of_points((const void *)run->points.items, run->points.count / 2, reach, info);
    dots = apart ? dots : runs_as_mask(&dots);
    job->markers = FRAME_COPY(dots);
}

static struct source *shown(const struct segment_run *run, struct source *result,
                            struct source *picture, enum format format)
{
    static struct false_color look = FALSE_COLOR(SHOW_MAGNITUDE);
    if (run->job.strengths && !is_float_format(format)) {
        look.colormap = COLORMAP_GRAY;
        if (run->range)
            false_color_set_range(&look, run->range);
        return false_color(&look, result, "boundaries");
    }
    if (!run->draws && !run->cuts_out)
        return result;
    struct runs runs = runs_of(result, NULL, NULL);
    if (result->info.kind == KIND_MASK)
        runs = runs_as_mask(&runs);
    return run->cuts_out ? cut_out(&runs, picture) : draw_overlay(&runs, picture, run->style);
}

static void write_energies(struct sink *sink, const struct segment_job *job, const char *name,
                           long frame)
{
    static const char *const columns[] = { "image", "step", "energy", NULL };
    struct table_writer *table = sink_table(sink, columns);
    for (size_t i = 0; i < job->energies.count; i++) {
        table_put_image(table, name, frame);
        table_put_integer(table, (int64_t)i);
        table_put_real(table, job->energies.items[i], 7);
    }
    sink_end_frame(sink);
}

/* Fills in the next picture, scores or both. Scores alone come from the main stream. */
static bool next_frame(struct segment_job *job, struct segment_run *run,
                       struct image_stream *pictures, struct image_stream *maps,
                       struct image *scores)
{
    if (job->method == SEGMENT_SEMANTIC) {
        *scores = read_score_maps(run->scores_path ? maps : pictures, job->classes);
        job->scores = scores->pixels ? source_of_image(scores) : NULL;
        if (!run->scores_path)
            return job->scores;
    }
    companion_advance(&run->markers);
    companion_advance(&run->background);
    job->picture = stream_next(pictures);
    if (run->scores_path && !job->picture != !job->scores)
        fail_at(run->scores_path, 0, "has scores for %s frames than the input has; see --classes",
                job->picture ? "fewer" : "more");
    if (!job->picture)
        return false;
    const struct image_info *info = &job->picture->info;
    if (!strcmp(info->subject, "flow") || !strcmp(info->subject, "disparity") ||
        !strcmp(info->subject, "depth"))
        cli_refuse_drawing(job->picture);
    if (run->draws || run->cuts_out)
        source_keep(job->picture);
    place_marks(job, run);
    return true;
}

int segment_frames(const struct cli *cli, struct segment_run *run)
{
    struct image_stream pictures = stream_begin(cli->operands, cli->operand_count);
    struct image_stream maps = stream_begin(&run->scores_path, 1);
    struct sink sink = cli_sink(cli), energies = { 0 };
    if (run->energy_path)
        energies = table_sink_open(run->energy_path);
    run->job.wants_energies = run->energy_path;
    struct image scores = { 0 };
    for (struct segment_job job;
         job = run->job, next_frame(&job, run, &pictures, &maps, &scores);) {
        sink_image(&sink, shown(run, segment(&job), job.picture, sink.format));
        frame_end();
        image_free(&scores);
        if (run->energy_path)
            write_energies(&energies, &job, job.picture ? stream_still_name(&pictures) : NULL,
                           sink.frame);
        free(job.energies.items);
        sink_end_frame(&sink);
    }
    companion_finish(&run->markers);
    companion_finish(&run->background);
    sink_close(&energies);
    sink_close(&sink);
    return STATUS_DONE;
}
