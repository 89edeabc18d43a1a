#include "cli/cli.h"
#include "draw/canvas.h"
#include "feature/sift.h"

static struct sift_settings settings = SIFT_DEFAULTS;

static const struct cli_option options[] = {
    { 'n', "max", "N", "keep only the N strongest",
      CLI_INTEGER(&settings.max_count, 1, MAX_MESH_ELEMENTS) },
    { 't', "threshold", "FRACTION",
      "least response, as a part of the picture's range of brightness",
      CLI_LEVEL(&settings.threshold, 0, 1) },
    { 0, "edge-ratio", "RATIO", "drop points whose curvature is this much less one way than across",
      CLI_REAL(&settings.edge_ratio, 1, 1e6) },
    { 0, "coarse", NULL, "skip scales below about 2 pixels: far fewer points, and much faster",
      CLI_FLAG(&settings.coarse) },
    { 0, "upright", NULL, "give every point the angle 0, for pictures that are not turned",
      CLI_FLAG(&settings.upright) },
    { 0, "no-descriptors", NULL, "leave the columns d0 to d127 out of a table",
      CLI_FLAG(&settings.no_descriptors) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgsift",
    .summary = "find scale-invariant keypoints (features), and draw them or list their descriptors",
    .example = "imgsift -f tsv photo.jpg > points.tsv",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

/* A disc of this radius gives its strongest Laplacian at the point's scale. */
static void draw_points(struct canvas *canvas, const struct feature_set *set, struct pen pen)
{
    for (const struct feature *point = set->points; point < set->points + set->count; point++) {
        double radius = M_SQRT2 * point->scale, angle = point->angle * M_PI / 180;
        struct spot center = { point->x, point->y };
        canvas_circle(canvas, center, radius, pen);
        canvas_line(canvas, center,
                    (struct spot){ center.x + radius * cos(angle), center.y - radius * sin(angle) },
                    pen);
    }
}

static void process(struct cli_run *run, struct source *picture)
{
    bool lists = is_table_format(run->sink.format);
    if (!lists)
        source_keep(picture);
    struct feature_set set = find_sift(picture, &settings);
    if (lists) {
        feature_set_write(&run->sink, &set, stream_still_name(&run->stream), run->stream.frame,
                          NULL);
    } else {
        struct canvas *canvas = canvas_new();
        struct pen pen = marking_pen(&picture->info);
        pen.width = 1;
        draw_points(canvas, &set, pen);
        sink_image(&run->sink, canvas_paint(canvas, drawing_ground(picture, "points")));
    }
    feature_set_free(&set);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&settings.no_descriptors, is_table_format(cli.format), "to -f tsv and -f json");
    settings.no_descriptors |= !is_table_format(cli.format);
    return cli_each_frame(&cli, process);
}
