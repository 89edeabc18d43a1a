#include "base/text.h"
#include "cli/cli.h"
#include "draw/axes.h"
#include "draw/histogram_plot.h"
#include "io/statistics_table.h"

static struct stat_request request = { .range = { NAN, NAN } };
static struct histogram_plot plot;
static struct size size = { 640, 400 };
static bool histogram, plots;
static struct {
    int (*items)[2];
    size_t count, capacity;
} points;

static void parse_percentiles(const char *text)
{
    for (const char *at = text;; at++) {
        double percent;
        at = scan_real(skip_blanks(at), &percent);
        at = at ? at + (*at == '%') : NULL;
        if (!at || percent < 0 || percent > 100 || (*at && *at != ','))
            fail_usage("--percentiles takes numbers from 0 to 100 between commas, not '%s'", text);
        for (int i = 0; i < request.percentile_count; i++)
            if (request.percentiles[i] == percent)
                fail_usage("--percentiles names %g twice", percent);
        if (request.percentile_count == MAX_QUANTILES)
            fail_usage("--percentiles takes at most %d numbers", MAX_QUANTILES);
        request.percentiles[request.percentile_count++] = percent;
        if (!*at)
            return;
    }
}

static void parse_point(const char *text)
{
    int64_t x = 0, y = 0;
    const char *at = scan_integer(text, &x);
    at = at && *at == ',' ? scan_integer(skip_blanks(at + 1), &y) : NULL;
    if (!at || *at || MIN(x, y) < 0 || MAX(x, y) >= MAX_SIDE)
        fail_usage("--at takes a pixel's X,Y, counting from 0, not '%s'", text);
    memcpy(LIST_ADD(points), (int[]){ (int)x, (int)y }, sizeof *points.items);
}

static const struct cli_option options[] = {
    { 'c', "per-channel", NULL, "measure each channel apart, alpha too",
      CLI_FLAG(&request.per_channel) },
    { 'p', "percentiles", "P,...", "add a column for each, such as 1,50,99",
      CLI_CALL(parse_percentiles) },
    { 'a', "at", "X,Y", "list this pixel's values instead; may be repeated",
      CLI_CALL(parse_point) },
    { 0, "raw", NULL, "use stored integers, not levels from 0 to 1", CLI_FLAG(&request.raw) },
    { 0, "histogram", NULL, "list the histogram instead, or plot it if the output is a picture",
      CLI_FLAG(&histogram) },
    { 0, "plot", NULL, "plot the histogram", CLI_FLAG(&plots) },
    { 'b', "bins", "N", "bins in the histogram (default 256, or one for each label)",
      CLI_INTEGER(&request.bins, 1, 1 << 20) },
    { 'r', "range", "LOW,HIGH", "the values that the histogram covers", CLI_VECTOR(request.range) },
    { 0, "log", NULL, "plot counts on a logarithmic scale", CLI_FLAG(&plot.logarithmic) },
    { 0, "size", "WxH", "of the plot", CLI_SIZE(&size, MAX_PLOT_SIDE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgstat",
    .summary = "give statistics: size, range, moments and percentiles; list or plot the histogram",
    .example = "imgstat --per-channel --percentiles 1,50,99 photo.jpg",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static struct table_writer *begin_row(void *context, const char *const *columns)
{
    struct cli_run *run = context;
    struct table_writer *table = sink_table(&run->sink, columns);
    cli_put_image(table, &run->stream);
    return table;
}

static void draw(struct cli_run *run, struct source *frame)
{
    static double held_range[2] = { NAN, NAN };
    struct stat_request asked = request;
    /* A video's axes hold still; each file of a batch gets its own. */
    if (run->stream.frames_in_file <= 1)
        plot.peak = 0;
    if (plot.peak > 0 && !isnan(held_range[0]))
        memcpy(asked.range, held_range, sizeof held_range);
    struct histogram *histograms;
    int count = channel_histograms(&asked, frame, &histograms);
    plot.unit = stat_unit(&request, &frame->info);
    plot.rgb = color_channels(&frame->info) == 3;
    bool holds = frame->info.type == SAMPLE_FLOAT && histograms->high > histograms->low;
    held_range[0] = holds ? histograms->low : NAN;
    held_range[1] = histograms->high;
    sink_image(&run->sink, plot_histograms(histograms, count, &plot));
}

static void process(struct cli_run *run, struct source *frame)
{
    request.context = run;
    if (plots)
        draw(run, frame);
    else if (histogram)
        list_histograms(&request, frame);
    else if (points.count)
        list_points(&request, frame, points.items, points.count);
    else
        list_summary(&request, frame);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool to_picture = cli.format != FORMAT_DEFAULT && !is_table_format(cli.format);
    cli_only_with(&plots, !is_table_format(cli.format), "to pictures; --histogram gives the table");
    histogram |= plots;
    plots |= to_picture;
    if (to_picture && !histogram)
        fail_usage("only a histogram can be drawn; add --plot, or ask for tsv or json");
    if (histogram + (points.count > 0) + (request.percentile_count > 0) > 1)
        fail_usage("give only one of --percentiles, --at and a histogram");
    cli_only_with(&request.per_channel, !points.count, "without --at, which lists every channel");
    cli_only_with(&request.bins, histogram, "to a histogram");
    cli_only_with(request.range, histogram, "to a histogram");
    cli_only_with(&plot.logarithmic, plots, "to --plot");
    cli_only_with(&size, plots, "to --plot");
    if (request.range[0] >= request.range[1] || MAX(-request.range[0], request.range[1]) > 3e38)
        fail_usage("--range takes a lower value and then a higher one, within 3e38 of 0");
    if (MIN(size.width, size.height) < MIN_PLOT_SIDE)
        fail_usage("--size must be at least %d a side", MIN_PLOT_SIDE);
    request.begin_row = begin_row;
    plot.width = size.width;
    plot.height = size.height;
    int status = cli_each_frame(&cli, process);
    free(points.items);
    return status;
}
