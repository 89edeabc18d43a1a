#include "cli/cli.h"
#include "filter/smooth.h"

enum method { GAUSS, BOX, DERICHE, MEDIAN, BILATERAL };
static const char *const method_names[] = {
    "gauss", "box", "deriche", "median", "bilateral", NULL
};

static int method = GAUSS, edge = EDGE_MIRROR, radius = -1, repeats = 1;
static double sigma = 1, range_sigma = 0.1;

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "the kind of blur", CLI_CHOICE(&method, method_names) },
    { 's', "sigma", "PIXELS", "standard deviation for gauss, deriche and bilateral",
      CLI_REAL(&sigma, 0, 2000) },
    { 'r', "radius", "PIXELS",
      "window of 2 x PIXELS + 1 for box and median (default 1), bilateral (default 3 x sigma) and "
      "gauss",
      CLI_INTEGER(&radius, 0, MAX_BOX_RADIUS) },
    { 'n', "repeat", "N", "passes of the box", CLI_INTEGER(&repeats, 1, 32) },
    { 0, "range-sigma", "LEVEL", "bilateral: differences well above this are kept",
      CLI_LEVEL(&range_sigma, 1e-9, 1e9) },
    { 'e', "edge", "MODE", "what lies beyond the border", CLI_CHOICE(&edge, edge_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgsmooth",
    .summary = "blur an image, or remove noise, with a Gaussian, box, median or bilateral filter",
    .example = "imgsmooth --sigma 2 photo.jpg | imgharris -o corners.png",
    .options = options,
};

static struct source *smooth(struct source *in)
{
    switch (method) {
    case BOX:
        return smooth_box(in, radius, repeats, edge);
    case DERICHE:
        return smooth_deriche(in, sigma, edge);
    case MEDIAN:
        return smooth_median(in, radius, edge);
    case BILATERAL:
        return smooth_bilateral(in, sigma, range_sigma, radius, edge);
    default:
        return smooth_gaussian_within(in, sigma, radius, edge);
    }
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&sigma, method != BOX && method != MEDIAN,
                  "to gauss, deriche and bilateral; give --radius");
    cli_only_with(&radius, method != DERICHE && (method != GAUSS || cli_given(&sigma)),
                  "to box, median and bilateral, and to gauss with --sigma");
    cli_only_with(&repeats, method == BOX, "to --method box");
    cli_only_with(&range_sigma, method == BILATERAL, "to --method bilateral");
    if (method == GAUSS && radius == 0)
        sigma = 0;
    if (radius < 0)
        radius = method == BILATERAL ? (int)ceil(3 * sigma) : method != GAUSS;
    int limit = method == MEDIAN ? MAX_MEDIAN_RADIUS : MAX_BILATERAL_RADIUS;
    if (method != BOX && method != GAUSS && radius > limit)
        fail_usage("a radius of %d is past the limit of %d for %s", radius, limit,
                   method_names[method]);
    return cli_pure_filter(&cli, smooth);
}
