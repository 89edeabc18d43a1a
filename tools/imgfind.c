#include "cli/cli.h"
#include "draw/canvas.h"
#include "feature/block_grid.h"

static int score = MATCH_NCC, max_count = 1;
static double min_score = 0.8, max_score = NAN;
static bool gray;
static struct block_settings blocks = { .reach = 16 };

static const struct cli_option options[] = {
    { 0, "score", "SCORE", "normalised correlation or mean squared difference",
      CLI_CHOICE(&score, match_score_names) },
    { 'n', "max", "N", "the most matches in a frame",
      CLI_INTEGER(&max_count, 1, MAX_MESH_ELEMENTS) },
    { 0, "min-score", "SCORE", "for ncc: the worst to accept", CLI_REAL(&min_score, -1, 1) },
    { 0, "max-score", "SCORE", "for ssd: the worst to accept", CLI_REAL(&max_score, 0, INFINITY) },
    { 0, "gray", NULL, "compare a template by luma alone, which is quicker", CLI_FLAG(&gray) },
    { 'g', "grid", "PIXELS", "take no template: find each frame's blocks of this side in the next",
      CLI_INTEGER(&blocks.side, 3, 256) },
    { 0, "step", "PIXELS", "between blocks (default their side)",
      CLI_INTEGER(&blocks.step, 1, MAX_SIDE) },
    { 0, "search", "PIXELS", "how far a block may move each way",
      CLI_INTEGER(&blocks.reach, 1, 512) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgfind",
    .summary = "find a template, or a grid of blocks, by block matching",
    .example = "imgfind --grid 16 -f tsv video.ppm",
    .operands = "[TEMPLATE] [IMAGE]...",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static struct image template_image;
static struct padded_plane last_frame;
static float best_merit = -INFINITY;
static size_t match_count;

static void report_boxes(struct cli_run *run, struct source *picture, struct template_matches found)
{
    static const char *const columns[] = { "image", "x", "y", "width", "height", "score", NULL };
    const struct image_info *box = &template_image.info;
    struct table_writer *table =
        is_table_format(run->sink.format) ? sink_table(&run->sink, columns) : NULL;
    struct canvas *canvas = canvas_new();
    struct pen pen = marking_pen(&picture->info);
    for (const struct template_match *at = found.items; at < found.items + found.count; at++) {
        if (!table) {
            canvas_box(canvas, (struct spot){ at->x, at->y }, box->width, box->height,
                       rim_pen(pen));
            canvas_box(canvas, (struct spot){ at->x, at->y }, box->width, box->height, pen);
            continue;
        }
        cli_put_image(table, &run->stream);
        table_put_fixed(table, at->x, 3);
        table_put_fixed(table, at->y, 3);
        table_put_integer(table, box->width);
        table_put_integer(table, box->height);
        table_put_real(table, at->score, 5);
    }
    if (!table)
        sink_image(&run->sink, canvas_paint(canvas, drawing_ground(picture, "matches")));
}

static void find_template(struct cli_run *run, struct source *picture)
{
    struct pattern pattern = template_prepare(&template_image, &picture->info, score, gray);
    if (is_float_format(run->sink.format)) {
        sink_image(&run->sink, template_scores(&pattern, picture, score));
        match_count++;
        return;
    }
    struct template_matches found =
        template_find(&pattern, picture, score, blocks.limit, max_count);
    match_count += found.count;
    best_merit = fmaxf(best_merit, match_merit(score, found.best_score));
    report_boxes(run, picture, found);
}

static void report_moves(struct cli_run *run, struct source *picture, struct block_grid grid)
{
    static const char *const columns[] = { "image", "x1", "y1", "x2", "y2", "score", NULL };
    struct table_writer *table =
        is_table_format(run->sink.format) ? sink_table(&run->sink, columns) : NULL;
    struct canvas *canvas = canvas_new();
    struct pen pen = marking_pen(&picture->info);
    for (size_t i = 0; i < (size_t)grid.columns * grid.rows; i++) {
        const struct block_move *move = &grid.moves[i];
        struct spot from = { move->x, move->y }, to = { from.x + move->dx, from.y + move->dy };
        match_count += !isnan(move->score);
        if (!table) {
            canvas_arrow(canvas, from, to, rim_pen(pen));
            canvas_arrow(canvas, from, to, pen);
        } else if (!isnan(move->score)) {
            cli_put_image(table, &run->stream);
            for (int k = 0; k < 4; k++)
                table_put_fixed(table, (double[]){ from.x, from.y, to.x, to.y }[k], 3);
            table_put_fixed(table, move->score, score == MATCH_NCC ? 4 : 6);
        }
    }
    if (is_float_format(run->sink.format))
        sink_image(&run->sink, block_flow(&grid, picture->info.width, picture->info.height));
    else if (!table)
        sink_image(&run->sink, canvas_paint(canvas, drawing_ground(picture, "moves")));
}

/* The first frame has no result, so it is read ahead of the loop that numbers results. */
static void find_blocks(const struct cli *cli)
{
    struct cli_run run = { stream_begin(cli->operands, cli->operand_count), cli_sink(cli), NULL };
    for (struct source *picture; (picture = stream_next(&run.stream));) {
        const struct image_info *info = &picture->info;
        if (MIN(info->width, info->height) < blocks.side)
            fail_at(image_name(info), 0, "%dx%d holds no block of %d", info->width, info->height,
                    blocks.side);
        struct padded_plane frame = padded_plane_load(picture);
        if (run.stream.frame &&
            (frame.width != last_frame.width || frame.height != last_frame.height))
            fail_at(image_name(info), 0, "frame %ld is %dx%d, but the one before is %dx%d",
                    run.stream.frame, frame.width, frame.height, last_frame.width,
                    last_frame.height);
        if (run.stream.frame)
            report_moves(&run, picture, match_blocks(&last_frame, &frame, &blocks));
        padded_plane_free(&last_frame);
        last_frame = frame;
        frame_end();
        if (run.stream.frame)
            sink_end_frame(&run.sink);
    }
    padded_plane_free(&last_frame);
    if (run.stream.frame < 1)
        fail("--grid needs two frames or more, and there is one");
    sink_close(&run.sink);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool is_map = !blocks.side && is_float_format(cli.format);
    cli_only_with(&min_score, score == MATCH_NCC && !is_map, "to matches by --score ncc");
    cli_only_with(&max_score, score == MATCH_SSD && !is_map, "to matches by --score ssd");
    cli_only_with(&max_count, !blocks.side && !is_map, "to matches of a template");
    cli_only_with(&gray, !blocks.side, "to a template; blocks are always compared by luma");
    cli_only_with(&blocks.step, blocks.side, "with --grid");
    cli_only_with(&blocks.reach, blocks.side, "with --grid");
    blocks.score = (enum match_score)score;
    blocks.limit = (float)(score == MATCH_NCC ? min_score : fmin(max_score, INFINITY));
    blocks.step = blocks.step ? blocks.step : blocks.side;
    if (blocks.side) {
        find_blocks(&cli);
    } else {
        if (!cli.operand_count)
            fail_usage("give a TEMPLATE to find, or --grid");
        template_image = image_load(*cli.operands);
        template_image.info.file = *cli.operands++;
        cli.operand_count--;
        cli_each_frame(&cli, find_template);
    }
    if (!match_count && isfinite(best_merit))
        fail_no_answer("no match: the best scores %.3g, and the limit is %g",
                       match_merit(score, best_merit), blocks.limit);
    if (!match_count)
        fail_no_answer("no match: nothing has enough detail and a good enough score");
    return STATUS_DONE;
}
