#include "cli/solver_options.h"

int cli_solver_method = SOLVER_FASTEST;
const char *cli_trace_path;

static struct sink sink;
static struct solver_trace trace;
static bool frame_begun;

static void put_row(const struct solver_trace *at, int iteration, double energy, double residual)
{
    static const char *const columns[] = { "image",    "stage",   "iteration", "energy",
                                           "residual", "seconds", NULL };
    struct table_writer *table = sink_table(&sink, columns);
    table_put_image(table, NULL, at->frame);
    table_put_integer(table, at->stage);
    table_put_integer(table, iteration);
    table_put_real(table, energy, 9);
    table_put_real(table, residual, 4);
    table_put_fixed(table, at->seconds, 6);
}

void cli_solver_begin(bool applies, const char *cases)
{
    cli_only_with(&cli_solver_method, applies, cases);
    cli_only_with(&cli_trace_path, applies, cases);
    if (cli_trace_path)
        sink = table_sink_open(cli_trace_path);
}

struct solver cli_solver(long frame)
{
    if (cli_trace_path && frame_begun)
        sink_end_frame(&sink);
    frame_begun = true;
    trace = (struct solver_trace){ .report = put_row, .frame = frame };
    return (struct solver){ .method = cli_solver_method, .trace = cli_trace_path ? &trace : NULL };
}

void cli_solver_end(void)
{
    if (!cli_trace_path)
        return;
    if (frame_begun)
        sink_end_frame(&sink);
    sink_close(&sink);
}
