#include "cli/cli.h"
#include "draw/canvas.h"
#include "draw/marks.h"
#include "feature/harris.h"

static int score = SCORE_HARRIS;
static bool laplace;
static struct corner_settings settings = {
    .sigma = 1.5, .k = 0.04, .threshold = 0.1, .min_distance = 5, .spread = 0.25, .max_count = 500
};

static const struct cli_option options[] = {
    { 'n', "max", "N", "the most corners to keep",
      CLI_INTEGER(&settings.max_count, 1, MAX_MESH_ELEMENTS) },
    { 0, "score", "SCORE", "what makes a corner strong", CLI_CHOICE(&score, corner_score_names) },
    { 's', "sigma", "PIXELS", "size of the window that gradients are summed over",
      CLI_REAL(&settings.sigma, 0.5, MAX_CORNER_SIGMA) },
    { 'k', "k", "K", "how much the harris score penalises edges", CLI_REAL(&settings.k, 0, 0.24) },
    { 't', "threshold", "FRACTION", "least contrast, as a part of the strongest corner's",
      CLI_LEVEL(&settings.threshold, 0, 1) },
    { 'd', "min-distance", "PIXELS", "no two corners are closer",
      CLI_REAL(&settings.min_distance, 0, MAX_SIDE) },
    { 0, "spread", "FRACTION",
      "when more than N are found, prefer corners this part of an even grid's spacing apart; 0 "
      "takes the strongest",
      CLI_LEVEL(&settings.spread, 0, 1) },
    { 'l', "laplace", NULL, "search every scale from --sigma up, and give each corner its own",
      CLI_FLAG(&laplace) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgharris",
    .summary = "find corners as keypoints, and draw or list them",
    .example = "imgharris --max 200 -f tsv photo.jpg",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void list_corners(struct cli_run *run, struct keypoints corners)
{
    static const char *const columns[] = { "image", "x", "y", "response", NULL };
    static const char *const scaled_columns[] = { "image", "x", "y", "scale", "response", NULL };
    struct table_writer *table = sink_table(&run->sink, laplace ? scaled_columns : columns);
    for (size_t i = 0; i < corners.count; i++) {
        cli_put_image(table, &run->stream);
        table_put_fixed(table, corners.items[i].x, 3);
        table_put_fixed(table, corners.items[i].y, 3);
        if (laplace)
            table_put_fixed(table, corners.items[i].scale, 3);
        table_put_real(table, corners.items[i].response, 6);
    }
}

/* A disc's characteristic scale is its radius over the square root of 2. */
static struct source *draw_scales(struct source *picture, struct keypoints corners)
{
    struct canvas *canvas = canvas_new();
    struct pen pen = marking_pen(&picture->info);
    for (size_t i = corners.count; i-- > 0;) {
        struct spot center = { corners.items[i].x, corners.items[i].y };
        canvas_circle(canvas, center, M_SQRT2 * corners.items[i].scale, rim_pen(pen));
        canvas_circle(canvas, center, M_SQRT2 * corners.items[i].scale, pen);
    }
    return canvas_paint(canvas, drawing_ground(picture, "corners"));
}

static void process(struct cli_run *run, struct source *picture)
{
    struct keypoints corners = (laplace ? find_scaled_corners : find_corners)(picture, &settings);
    if (is_table_format(run->sink.format)) {
        list_corners(run, corners);
        return;
    }
    if (laplace) {
        sink_image(&run->sink, draw_scales(picture, corners));
        return;
    }
    struct mark *marks = frame_alloc(corners.count * sizeof *marks);
    for (size_t i = 0; i < corners.count; i++)
        marks[i] = (struct mark){ corners.items[i].x, corners.items[i].y };
    sink_image(&run->sink, draw_marks(picture, marks, corners.count, "corners"));
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&settings.k, score == SCORE_HARRIS, "to --score harris");
    if (laplace && settings.sigma < 1)
        fail_usage("with --laplace, --sigma must be at least 1");
    settings.score = (enum corner_score)score;
    return cli_each_frame(&cli, process);
}
