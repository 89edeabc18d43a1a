#include "cli/cli.h"
#include "draw/canvas.h"
#include "feature/point_stream.h"
#include "feature/tracker.h"

enum { MAX_TRAIL = 1000 };

static struct tracker tracker = { .settings = { .window = 16,
                                                .levels = MAX_PYRAMID_LEVELS + 1,
                                                .max_error = 1,
                                                .min_likeness = 0.7,
                                                .corners = { .score = SCORE_MIN_EIGEN,
                                                             .sigma = 1.5,
                                                             .threshold = 0.1,
                                                             .min_distance = 7,
                                                             .spread = 0.4,
                                                             .max_count = 500 } } };
static const char *points_path;
static bool moves;
static int trail = 10;

static const struct cli_option options[] = {
    { 'n', "max", "N", "how many points to keep up",
      CLI_INTEGER(&tracker.settings.corners.max_count, 1, MAX_MESH_ELEMENTS) },
    { 'p', "points", "TABLE", "start from these x and y, and add no others unless --max is given",
      CLI_FILE(&points_path) },
    { 'd', "min-distance", "PIXELS", "a new point is no closer to any other",
      CLI_REAL(&tracker.settings.corners.min_distance, 1, MAX_SIDE) },
    { 't', "threshold", "FRACTION", "a new point's least contrast, as a part of the strongest's",
      CLI_LEVEL(&tracker.settings.corners.threshold, 0, 1) },
    { 'w', "window", "PIXELS", "side of the square that is followed",
      CLI_INTEGER(&tracker.settings.window, 5, 128) },
    { 0, "levels", "N", "the most levels in the pyramid (default as many as fit)",
      CLI_INTEGER(&tracker.settings.levels, 1, MAX_PYRAMID_LEVELS) },
    { 0, "max-error", "PIXELS", "lose a point that, followed backwards, misses its start by more",
      CLI_REAL(&tracker.settings.max_error, 0, MAX_SIDE) },
    { 0, "min-score", "SCORE", "lose a point whose windows correlate less",
      CLI_REAL(&tracker.settings.min_likeness, -1, 1) },
    { 0, "moves", NULL, "for tables: list each step as x1 y1 x2 y2", CLI_FLAG(&moves) },
    { 0, "trail", "FRAMES", "for drawings: how much of its path a point shows",
      CLI_INTEGER(&trail, 0, MAX_TRAIL) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgtrack",
    .summary = "follow points through a video by KLT tracking, and draw or list them",
    .example = "imgtrack --max 200 -f tsv video.ppm",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void start_from_table(const struct image_stream *stream, const struct image_info *frame)
{
    struct point_stream points = point_stream_open(points_path);
    struct feature_set set = point_stream_read(&points, stream, frame);
    if (!set.count && !tracker.settings.corners.max_count)
        fail_at(points_path, 0, "there are no points for the first frame");
    for (size_t i = 0; i < set.count; i++)
        tracker_add(&tracker, set.points[i].x, set.points[i].y);
    feature_set_free(&set);
    point_stream_close(&points, false);
}

static void list_tracks(struct cli_run *run)
{
    static const char *const places[] = {
        "image", "track", "x", "y", "age", "error", "score", NULL
    };
    static const char *const steps[] = { "image", "track", "x1",    "y1",    "x2",
                                         "y2",    "age",   "error", "score", NULL };
    struct table_writer *table = sink_table(&run->sink, moves ? steps : places);
    const char *name = stream_still_name(&run->stream);
    for (size_t i = 0; i < tracker.tracks.count; i++) {
        const struct track *track = &tracker.tracks.items[i];
        if (moves && !track->age)
            continue;
        table_put_image(table, name, run->stream.frame);
        table_put_integer(table, track->id);
        if (moves) {
            table_put_fixed(table, track->last_x, 3);
            table_put_fixed(table, track->last_y, 3);
        }
        table_put_fixed(table, track->x, 3);
        table_put_fixed(table, track->y, 3);
        table_put_integer(table, track->age);
        table_put_fixed(table, track->error, 3);
        table_put_fixed(table, track->likeness, 3);
    }
}

/* Each track's last places, newest first. Both lists are in order of id. */
static struct paths {
    size_t count;
    int64_t *ids;
    struct spot *spots;
} paths;

static void extend_paths(void)
{
    size_t count = tracker.tracks.count, room = trail + 1, old = 0;
    struct paths next = { count, xcalloc(count + 1, sizeof *next.ids),
                          xcalloc(count * room + 1, sizeof *next.spots) };
    for (size_t i = 0; i < count; i++) {
        const struct track *track = &tracker.tracks.items[i];
        while (old < paths.count && paths.ids[old] < track->id)
            old++;
        next.ids[i] = track->id;
        next.spots[i * room] = (struct spot){ track->x, track->y };
        if (old < paths.count)
            memcpy(next.spots + i * room + 1, paths.spots + old * room, trail * sizeof *next.spots);
    }
    free(paths.ids);
    free(paths.spots);
    paths = next;
}

static void draw_tracks(struct sink *sink, struct source *picture)
{
    struct canvas *canvas = canvas_new();
    struct pen pen = marking_pen(&picture->info), path_pen = pen;
    memcpy(path_pen.color, (float[]){ 1, 0.85F, 0.1F, 0.9F }, sizeof path_pen.color);
    double radius = 2.5 * drawing_scale(&picture->info);
    extend_paths();
    for (size_t i = 0; i < paths.count; i++) {
        const struct spot *path = paths.spots + i * (trail + 1);
        int64_t steps = MIN(tracker.tracks.items[i].age, trail);
        if (steps)
            canvas_polyline(canvas, path, steps + 1, path_pen);
        canvas_circle(canvas, *path, radius, rim_pen(pen));
        canvas_circle(canvas, *path, radius, pen);
    }
    sink_image(sink, canvas_paint(canvas, drawing_ground(picture, "tracks")));
}

static void process(struct cli_run *run, struct source *picture)
{
    if (points_path && run->stream.frame == 0)
        start_from_table(&run->stream, &picture->info);
    tracker_advance(&tracker, picture);
    if (is_table_format(run->sink.format))
        list_tracks(run);
    else
        draw_tracks(&run->sink, picture);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    struct corner_settings *corners = &tracker.settings.corners;
    bool replenishes = !points_path || cli_given(&corners->max_count);
    cli_only_with(&moves, is_table_format(cli.format), "to tables; add -f tsv");
    cli_only_with(&trail, !is_table_format(cli.format), "to drawings");
    cli_only_with(&corners->min_distance, replenishes, "to new points; add --max");
    cli_only_with(&corners->threshold, replenishes, "to new points; add --max");
    corners->max_count = replenishes ? corners->max_count : 0;
    cli_each_frame(&cli, process);
    tracker_free(&tracker);
    return STATUS_DONE;
}
