#include "cli/solver_options.h"
#include "color/convert.h"
#include "solve/restore.h"
#include "stream/stream_set.h"

static const char *const method_names[] = { "tikhonov", "tv", "sparse", NULL };
static const enum restoration methods[] = { RESTORE_TIKHONOV, RESTORE_TV, RESTORE_SPARSE };

static int choice, iterations;
static double tolerance;
static const char *mask_path;

static const struct cli_option options[] = {
    { 0, "mask", "FILE", "white where the picture is to be filled; unknown values always are",
      CLI_FILE(&mask_path) },
    { 'm', "method", "METHOD", "the model of a whole picture", CLI_CHOICE(&choice, method_names) },
    CLI_SOLVER_OPTIONS,
    { 0, "iterations", "N", "stop after so many", CLI_INTEGER(&iterations, 1, 1000000) },
    { 0, "tolerance", "SHARE", "stop at this residual (default 0.05 for tv, 1e-5 for tikhonov)",
      CLI_REAL(&tolerance, 1e-7, 1) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imginpaint",
    .summary = "fill holes: a mask, or the unknown pixels of a depth or flow map",
    .example = "imgcalc 'abs(x - y) < 2' photo.jpg | imginpaint --mask - photo.jpg -o mended.png",
    .options = options,
};

static void fill(struct sink *sink, struct source *frame, struct source *mask, long number)
{
    cli_refuse_drawing(frame);
    if (!mask && frame->info.type != SAMPLE_FLOAT)
        fail_usage("%s holds integers, none of which is unknown; say what to fill with --mask",
                   image_name(&frame->info));
    struct solver solver = cli_solver(number);
    solver.iterations = iterations;
    solver.tolerance = tolerance;
    if (is_float_format(sink->format))
        frame = convert_depth(frame, DEPTH_FLOAT);
    sink_image(sink, inpaint(frame, mask, methods[choice], &solver));
}

static void fill_unknown(struct cli_run *run, struct source *frame)
{
    fill(&run->sink, frame, NULL, run->stream.frame);
}

static int fill_masked(const struct cli *cli)
{
    const char *paths[] = { cli->operand_count ? cli->operands[0] : "-", mask_path };
    bool reads_stdin = cli->operand_count == 0;
    for (int i = 0; i < cli->operand_count; i++)
        reads_stdin |= strcmp(cli->operands[i], "-") == 0;
    if (reads_stdin && strcmp(mask_path, "-") == 0)
        fail_usage("the picture and the mask cannot both come from standard input");
    struct stream_set set = stream_set_begin(paths, 2);
    if (cli->operand_count > 1)
        set.members[0].stream = stream_begin(cli->operands, cli->operand_count);
    struct sink sink = cli_sink(cli);
    while (stream_set_next(&set)) {
        stream_set_check_sizes(&set);
        fill(&sink, set.frames[0], set.frames[1], set.frame);
        frame_end();
        sink_end_frame(&sink);
    }
    sink_close(&sink);
    return STATUS_DONE;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&tolerance, methods[choice] != RESTORE_SPARSE, "to --method tv and tikhonov");
    cli_solver_begin(methods[choice] != RESTORE_SPARSE, "to --method tv and tikhonov");
    int status = mask_path ? fill_masked(&cli) : cli_each_frame(&cli, fill_unknown);
    cli_solver_end();
    return status;
}
