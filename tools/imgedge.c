#include "cli/cli.h"
#include "feature/edges.h"

static int method = EDGES_CANNY;
static struct edge_settings settings = { .sigma = NAN, .high = NAN, .low = NAN };

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "ridges of the gradient, or zero crossings",
      CLI_CHOICE(&method, edge_method_names) },
    { 's', "sigma", "PIXELS", "smooth away detail finer than this (default 1.4, or 2 for laplace)",
      CLI_REAL(&settings.sigma, 0, 100) },
    { 0, "high", "LEVEL", "the contrast that begins an edge (default: chosen for each frame)",
      CLI_LEVEL(&settings.high, 0, 1e15) },
    { 0, "low", "LEVEL", "the contrast that continues one (default 0.4 x high)",
      CLI_LEVEL(&settings.low, 0, 1e15) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgedge",
    .summary = "find thin edges, by Canny's method or the Laplacian's zero crossings",
    .example = "imgedge --sigma 2 photo.jpg -o edges.png",
    .options = options,
};

static struct source *outline(struct source *picture)
{
    double most = fmax(settings.high, settings.low);
    if (picture->info.type != SAMPLE_FLOAT && most > 2)
        fail_usage("no edge reaches a contrast of %g, as levels run from 0 to 1; try %g/%d", most,
                   most, picture->info.maxval);
    return find_edges(picture, &settings);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (settings.low > settings.high)
        fail_usage("--low must not be above --high");
    settings.method = (enum edge_method)method;
    if (isnan(settings.sigma))
        settings.sigma = method == EDGES_CANNY ? 1.4 : 2;
    return cli_pure_filter(&cli, outline);
}
