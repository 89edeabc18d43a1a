#include "cli/cli.h"
#include "filter/resize.h"

static double scale = NAN;
static struct size size;
static int filter = FILTER_LANCZOS;
static bool fit, stored;

static const struct cli_option options[] = {
    { 's', "scale", "FACTOR", "multiply both sides, as in 0.5, 50% or 1/3",
      CLI_REAL(&scale, 1e-6, MAX_SIDE) },
    { 0, "size", "WxH", "the new size; Wx or xH keeps the shape", CLI_OPEN_SIZE(&size) },
    { 0, "fit", NULL, "keep the shape, as large as fits inside --size", CLI_FLAG(&fit) },
    { 0, "filter", "FILTER", "how pixels mix", CLI_CHOICE(&filter, filter_names) },
    { 0, "stored", NULL, "mix the stored values instead of linear light", CLI_FLAG(&stored) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgresize",
    .summary = "scale or resample an image, to a thumbnail or an enlargement",
    .example = "imgresize --size 256x256 --fit photo.jpg -o thumbnail.png",
    .options = options,
};

static struct source *resize_frame(struct source *in)
{
    double across = size.width ? (double)size.width / in->info.width : scale;
    double down = size.height ? (double)size.height / in->info.height : scale;
    if (fit || !size.width || !size.height)
        across = down = fmin(across, down);
    int64_t width = MAX(llround(across * in->info.width), 1);
    int64_t height = MAX(llround(down * in->info.height), 1);
    check_image_size("the result", width, height, in->info.channels);
    return resize(in, (int)width, (int)height, filter, stored);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (cli_given(&scale) == cli_given(&size))
        fail_usage("give either --scale or --size");
    cli_only_with(&fit, cli_given(&size), "to --size");
    return cli_pure_filter(&cli, resize_frame);
}
