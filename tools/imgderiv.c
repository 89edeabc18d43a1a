#include "cli/cli.h"
#include "draw/false_color.h"
#include "feature/derivative.h"
#include "feature/gabor.h"
#include "filter/signed_mixing.h"
#include "filter/weights.h"
#include "image/row_sample.h"

enum op { MAGNITUDE, DX, DY, DXX, DXY, DYY, LAPLACE, DIRECTION, GRADIENT, GABOR, BY_ORDER };
static const char *const op_names[] = { "magnitude", "dx",        "dy",       "dxx",   "dxy", "dyy",
                                        "laplace",   "direction", "gradient", "gabor", NULL };
enum bank { FRAMES, STRONGEST, CHANNELS };
static const char *const bank_names[] = { "frames", "strongest", "channels", NULL };
enum { MAX_ANGLES = 64, MAX_SCALES = 8 };

static int op = MAGNITUDE, edge = EDGE_MIRROR, angles = 1, scales = 1, bank = FRAMES;
static double sigma = NAN, order[2] = { NAN, NAN };
static bool per_channel;
static const char *range;
static struct gabor gabor = { .wavelength = 8, .aspect = 1, .phase = NAN };
static struct false_color look = FALSE_COLOR(SHOW_SIGNED);

static const struct cli_option options[] = {
    { 0, "op", "OP", "what to compute", CLI_CHOICE(&op, op_names) },
    { 0, "order", "X,Y", "instead, the derivative of these orders", CLI_VECTOR(order) },
    { 's', "sigma", "PIXELS",
      "of the Gaussian; 0 gives central differences (default 1, or for gabor 0.56 wavelengths)",
      CLI_REAL(&sigma, 0, 2000) },
    { 'c', "per-channel", NULL, "work on each channel, not on brightness", CLI_FLAG(&per_channel) },
    { 'e', "edge", "MODE", "what lies beyond the border", CLI_CHOICE(&edge, edge_names) },
    { 'w', "wavelength", "PIXELS", "gabor: from crest to crest",
      CLI_REAL(&gabor.wavelength, 2, 1000) },
    { 'a', "angle", "DEGREES", "gabor: the wave's direction", CLI_REAL(&gabor.angle, -360, 360) },
    { 0, "aspect", "RATIO", "gabor: width over length", CLI_REAL(&gabor.aspect, 0.05, 20) },
    { 0, "phase", "DEGREES", "gabor: the response at this phase, not the energy",
      CLI_REAL(&gabor.phase, -360, 360) },
    { 0, "angles", "N", "gabor: a bank over half a turn", CLI_INTEGER(&angles, 1, MAX_ANGLES) },
    { 0, "scales", "N", "gabor: a bank, an octave apart", CLI_INTEGER(&scales, 1, MAX_SCALES) },
    { 0, "bank", "FORM", "how a bank is written", CLI_CHOICE(&bank, bank_names) },
    { 'r', "range", "[LOW,]HIGH", "the drawing's scale", CLI_TEXT(&range) },
    { 0, "colormap", "NAME", "the drawing's colours", CLI_CHOICE(&look.colormap, colormap_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgderiv",
    .summary = "take derivatives, gradients, Laplacians and Gabor responses",
    .example = "imgderiv --op dx --sigma 2 photo.jpg -o dx.pfm",
    .options = options,
};

/* The result, or that of one filter in a bank. */
static struct source *respond(struct source *in, int index)
{
    bool each = per_channel || (color_channels(&in->info) != 1 && color_channels(&in->info) != 3);
    if (op == GABOR) {
        struct gabor filter = gabor;
        filter.angle += 180.0 * (index % angles) / angles;
        filter.wavelength *= 1 << index / angles;
        filter.sigma *= 1 << index / angles;
        return gabor_filter(in, &filter, each);
    }
    static const enum derivative_op kinds[BY_ORDER + 1] = { [MAGNITUDE] = DERIVE_MAGNITUDE,
                                                            [LAPLACE] = DERIVE_LAPLACIAN,
                                                            [DIRECTION] = DERIVE_DIRECTION,
                                                            [GRADIENT] = DERIVE_GRADIENT };
    struct derivative derivative = { (int)order[0], (int)order[1], sigma, (enum edge)edge, 0 };
    return derive(in, kinds[op], &derivative, each && op != GRADIENT);
}

static struct source *respond_all(struct source *in)
{
    struct source *all[MAX_ANGLES * MAX_SCALES];
    for (int i = 0; i < angles * scales; i++)
        all[i] = respond(in, i);
    return (bank == CHANNELS ? stack_responses : strongest_response)(all, angles * scales);
}

/* It loads the picture. */
static bool is_flat(struct source *in)
{
    size_t bytes = row_bytes(&in->info), pixel = bytes / in->info.width;
    source_load(in);
    for (int y = 1; y < in->info.height; y++)
        if (memcmp(in->row[y], in->row[0], bytes) != 0)
            return false;
    return memcmp(in->row[0], in->row[0] + pixel, bytes - pixel) == 0;
}

static struct source *draw_all(struct source *in)
{
    return false_color(&look, respond_all(in), "derivatives");
}

static void process(struct cli_run *run, struct source *in)
{
    int frames = bank == FRAMES ? angles * scales : 1;
    bool draws = !is_float_format(run->sink.format);
    bool ignores_level = edge != EDGE_ZERO && (op != BY_ORDER || order[0] + order[1] > 0);
    /* A flat frame's rounding errors must not become the scale; black has none. */
    if (draws && isnan(look.high) && op != DIRECTION && ignores_level && is_flat(in))
        in = scale_colors(in, 0, 0, image_depth(&in->info));
    bool samples = (op != GABOR || gabor_is_quick(&gabor, &in->info)) && op != DIRECTION &&
                   is_worth_sampling(&in->info);
    bool surveys = draws && isnan(look.high) && (samples || frames > 1);
    if (surveys || frames > 1)
        source_keep(in);
    if (surveys) /* only to fix the scale */
        false_color(&look, samples ? sample_bands(respond_all(in)) : respond_all(in), "");
    for (int i = 0; i < frames; i++) {
        if (i > 0)
            sink_end_frame(&run->sink);
        struct source *data = frames > 1 ? respond(in, i) : respond_all(in);
        sink_image(&run->sink, draws ? false_color(&look, data, "derivatives") : data);
    }
    if (frames == 1 && !(draws && isnan(look.high)))
        run->pure_filter = draws ? draw_all : respond_all;
}

static void settle_orders(void)
{
    if (cli_given(order)) {
        cli_only_with(&op, false, "without --order");
        for (int i = 0; i < 2; i++)
            if (order[i] != floor(order[i]) || order[i] < 0 || order[i] > MAX_DERIVATIVE_ORDER)
                fail_usage("--order takes whole numbers from 0 to %d", MAX_DERIVATIVE_ORDER);
        op = BY_ORDER;
        return;
    }
    order[0] = op == DXX ? 2 : op == DX || op == DXY;
    order[1] = op == DYY ? 2 : op == DY || op == DXY;
}

static void settle_gabor(enum format format)
{
    const void *own[] = { &gabor.wavelength, &gabor.angle, &gabor.aspect,
                          &gabor.phase,      &angles,      &scales };
    for (int i = 0; i < COUNT(own); i++)
        cli_only_with(own[i], op == GABOR, "to --op gabor");
    cli_only_with(&bank, angles * scales > 1, "with --angles or --scales");
    if (bank == CHANNELS && format != FORMAT_NPY)
        fail_usage("--bank channels needs -f npy");
    gabor.sigma = isnan(sigma) ? 0.56 * gabor.wavelength : sigma;
    gabor.edge = (enum edge)edge;
    if (op == GABOR && gabor.sigma < 0.5)
        fail_usage("a Gabor filter needs a --sigma of at least 0.5");
    if (op == GABOR && 2 * gabor_reach(&gabor) * (1 << (scales - 1)) + 3 > MAX_KERNEL_SIDE)
        fail_usage("a filter would be over %d pixels wide; shrink the image instead",
                   MAX_KERNEL_SIDE);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool draws = !is_float_format(cli.format);
    settle_orders();
    settle_gabor(cli.format);
    cli_only_with(&per_channel, op != GRADIENT && !draws, "to -f pfm and npy, and not to gradient");
    cli_only_with(&range, draws, "to drawings, not to pfm, flo or npy");
    cli_only_with(&look.colormap, draws && op != GRADIENT, "to drawings other than gradient");
    sigma = isnan(sigma) ? 1 : sigma;
    if (op == MAGNITUDE || (op == GABOR && isnan(gabor.phase))) {
        look.style = SHOW_MAGNITUDE;
        look.colormap = look.colormap < 0 ? COLORMAP_GRAY : look.colormap;
    } else if (op == DIRECTION || op == GRADIENT) {
        look.style = op == DIRECTION ? SHOW_ANGLE : SHOW_FLOW;
    }
    if (range)
        false_color_set_range(&look, range);
    return cli_each_frame(&cli, process);
}
