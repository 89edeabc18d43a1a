#include "cli/cli.h"
#include "filter/convolve.h"
#include "filter/mixing.h"

static const char *kernel_text, *kernel_file, *kernel_image;
static bool normalize, correlates, writes_floats;
static double gain = 1, origin[2] = { NAN, NAN };
static int edge = EDGE_MIRROR, route = ROUTE_AUTO;
static struct correlation correlation;

static const struct cli_option options[] = {
    { 'k', "kernel", "WEIGHTS",
      "rows of numbers between semicolons, or sharpen, blur, box, emboss, laplace, sobel-x, "
      "sobel-y",
      CLI_TEXT(&kernel_text) },
    { 0, "kernel-file", "FILE", "the weights as text, a row to a line", CLI_FILE(&kernel_file) },
    { 0, "kernel-image", "FILE", "the weights as an image's levels", CLI_FILE(&kernel_image) },
    { 'n', "normalize", NULL, "scale the weights to sum to 1; if they sum to 0, the positive ones",
      CLI_FLAG(&normalize) },
    { 'c', "correlate", NULL, "lay the kernel on the image as written, not turned half way round",
      CLI_FLAG(&correlates) },
    { 0, "origin", "X,Y", "the column and row, from 0, of the kernel's centre",
      CLI_VECTOR(origin) },
    { 'g', "gain", "FACTOR", "multiply the result by this", CLI_LEVEL(&gain, -1e9, 1e9) },
    { 0, "offset", "LEVEL", "then add this", CLI_LEVEL(&correlation.offset, -1e9, 1e9) },
    { 'e', "edge", "MODE", "what lies beyond the border", CLI_CHOICE(&edge, edge_names) },
    { 'm', "method", "METHOD", "how to compute the sums", CLI_CHOICE(&route, route_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgconvolve",
    .summary = "sharpen, emboss or filter an image by convolution or correlation with any kernel",
    .example = "imgconvolve --kernel '1 2 1; 2 4 2; 1 2 1' --normalize photo.jpg -o soft.png",
    .options = options,
};

static void place_origin(struct weights *weights)
{
    if (origin[0] != floor(origin[0]) || origin[0] < 0 || origin[0] >= weights->width ||
        origin[1] != floor(origin[1]) || origin[1] < 0 || origin[1] >= weights->height)
        fail_usage("--origin takes whole numbers inside the kernel, from 0,0 to %d,%d",
                   weights->width - 1, weights->height - 1);
    weights->origin_x = (int)origin[0];
    weights->origin_y = (int)origin[1];
}

static void read_kernel(struct weights *weights)
{
    if (!!kernel_text + !!kernel_file + !!kernel_image != 1)
        fail_usage("give one of --kernel, --kernel-file and --kernel-image, as in --kernel "
                   "'1 2 1; 2 4 2; 1 2 1' --normalize");
    *weights = kernel_text   ? weights_from_option(kernel_text)
               : kernel_file ? weights_from_text_file(kernel_file)
                             : weights_from_image_file(kernel_image);
    if (cli_given(origin))
        place_origin(weights);
    struct weight_sums sums = weights_sum(weights);
    if (normalize && sums.positive + sums.negative == 0)
        fail_usage("--normalize: every weight is 0");
    weights_scale(weights, !normalize ? gain : gain / (sums.total ? sums.total : sums.positive));
    if (!correlates)
        weights_turn(weights);
    if (route == ROUTE_SEPARABLE && !weights_are_separable(weights))
        fail_usage("--method separable needs a kernel that is a column times a row");
}

static struct source *convolve(struct source *in)
{
    struct image_info info = mixed_info(in);
    int depth = writes_floats ? DEPTH_FLOAT : image_depth(&info);
    struct weight_sums sums = weights_sum(&correlation.weights);
    if (depth != DEPTH_FLOAT && sums.total == 0 && sums.negative && !cli_given(&correlation.offset))
        WARN_ONCE("the weights sum to 0, and negative results are clipped; --offset 0.5 shows "
                  "them, and -f pfm keeps them");
    return correlate(in, &correlation, depth);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    read_kernel(&correlation.weights);
    correlation.edge = (enum edge)edge;
    correlation.route = (enum route)route;
    writes_floats = is_float_format(cli.format);
    return cli_pure_filter(&cli, convolve);
}
