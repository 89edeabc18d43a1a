#include "cli/cli.h"
#include "draw/canvas.h"
#include "io/box_set.h"
#include "segment/proposals.h"

enum { DRAWN_PROPOSALS = 20 };

static int max_count = -1;

static const struct cli_option options[] = {
    { 'n', "max", "N", "the most boxes in a frame (default 1000, or 20 in a drawing)",
      CLI_INTEGER(&max_count, 1, 100000) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgpropose",
    .summary = "region proposals: ranked boxes that may hold an object of any kind",
    .example = "imgpropose --max 100 -f tsv photo.jpg",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void list_proposals(struct cli_run *run, struct source *picture)
{
    struct proposals found =
        propose_regions(picture, max_count > 0 ? max_count : DEFAULT_PROPOSALS);
    struct table_writer *table = sink_table(&run->sink, box_columns);
    for (int i = 0; i < found.count; i++) {
        cli_put_image(table, &run->stream);
        table_put_rect(table, found.boxes[i].rect);
        table_put_text(table, "object");
        table_put_fixed(table, found.boxes[i].score, 6);
    }
}

/* The best are drawn last, and the others fainter. */
static struct source *draw_proposals(struct source *picture)
{
    source_keep(picture);
    struct proposals found = propose_regions(picture, max_count > 0 ? max_count : DRAWN_PROPOSALS);
    struct canvas *canvas = canvas_new();
    for (int i = found.count - 1; i >= 0; i--) {
        struct rect box = found.boxes[i].rect;
        struct pen pen = marking_pen(&picture->info);
        pen.color[3] = 1 - 0.6F * (float)i / (float)found.count;
        canvas_box(canvas, (struct spot){ box.x, box.y }, box.width, box.height, pen);
    }
    return canvas_paint(canvas, drawing_ground(picture, "boxes"));
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    return is_table_format(cli.format) ? cli_each_frame(&cli, list_proposals)
                                       : cli_filter(&cli, draw_proposals);
}
