#include "base/text.h"
#include "cli/cli.h"
#include "color/convert.h"
#include "draw/false_color.h"
#include "feature/gray.h"
#include "filter/fourier.h"
#include "filter/signed_mixing.h"
#include "stream/stream_set.h"

enum op { MAGNITUDE, PHASE, COMPLEX, INVERSE };
static const char *const op_names[] = { "magnitude", "phase", "complex", "inverse", NULL };
static const char *const border_names[] = { "mirror", "wrap", NULL };

static int op = MAGNITUDE, shape = SHAPE_BUTTERWORTH, border;
static double low_pass = NAN, high_pass = NAN, offset = NAN;
static const char *band_pass, *band_stop, *range, *phase_path;
static bool writes_floats;
static struct frequency_filter filter = { .order = 2 };
static struct false_color look = FALSE_COLOR(SHOW_SCALAR);

static const double LEAST_FREQUENCY = 1e-7;

static const struct cli_option options[] = {
    { 0, "op", "OP", "the part of the spectrum, or its inverse", CLI_CHOICE(&op, op_names) },
    { 'p', "phase", "FILE", "inverse: the input is magnitudes, and these are their phases",
      CLI_FILE(&phase_path) },
    { 'l', "low-pass", "FREQUENCY", "instead, keep what is below this, in cycles per pixel",
      CLI_LEVEL(&low_pass, LEAST_FREQUENCY, 1) },
    { 0, "high-pass", "FREQUENCY", "keep what is above this",
      CLI_LEVEL(&high_pass, LEAST_FREQUENCY, 1) },
    { 0, "band-pass", "LOW,HIGH", "keep what is between these", CLI_TEXT(&band_pass) },
    { 0, "band-stop", "LOW,HIGH", "remove what is between these", CLI_TEXT(&band_stop) },
    { 0, "shape", "SHAPE", "how a filter falls off", CLI_CHOICE(&shape, filter_shape_names) },
    { 0, "order", "N", "the steepness of butterworth", CLI_INTEGER(&filter.order, 1, 32) },
    { 'e', "edge", "MODE", "what a filter finds beyond the border",
      CLI_CHOICE(&border, border_names) },
    { 0, "offset", "LEVEL",
      "add this after a filter (default 0.5 if an integer picture loses its mean, else 0)",
      CLI_LEVEL(&offset, -1e9, 1e9) },
    { 'r', "range", "LOW,HIGH", "the drawing's scale, in decibels or degrees", CLI_TEXT(&range) },
    { 0, "colormap", "NAME", "the drawing's colours", CLI_CHOICE(&look.colormap, colormap_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgfft",
    .summary = "take an image's Fourier spectrum or its inverse, or filter by frequency",
    .example = "imgfft --low-pass 1/16 photo.jpg -o soft.png",
    .options = options,
};

static struct source *analyse(struct source *in)
{
    double peak;
    bool all_known = in->info.type != SAMPLE_FLOAT;
    if (writes_floats) { /* two channels would be read back as flow */
        in = in->info.alpha ? convert_channels(in, 3, true) : in;
        return fourier_spectrum(in, (enum spectrum_part)op, all_known, &peak);
    }
    struct source *data = fourier_spectrum(
        one_channel(in), op == PHASE ? SPECTRUM_PHASE : SPECTRUM_DECIBELS, all_known, &peak);
    if (op == MAGNITUDE && isnan(look.high) && peak > 0) {
        /* Down to noise of a thousandth of the peak, which is spread over all frequencies. */
        look.high = 20 * log10(peak);
        look.low = look.high - 60 - 10 * log10((double)in->info.width * in->info.height);
    }
    return false_color(&look, data, "a spectrum");
}

static void write_spectrum(struct cli_run *run, struct source *in)
{
    sink_image(&run->sink, analyse(in));
    if (writes_floats || !isnan(look.high))
        run->pure_filter = analyse;
}

static struct source *apply_filter(struct source *in)
{
    struct image_info info = mixed_info(in);
    int depth = writes_floats ? DEPTH_FLOAT : image_depth(&info);
    bool is_signed = filter.lowest && !filter.stops && depth != DEPTH_FLOAT;
    return mix_signed(in, isnan(offset) ? 0.5 * is_signed : offset, depth, fourier_filter, &filter);
}

static void check_spectrum(const struct source *in)
{
    cli_refuse_drawing(in);
    if (in->info.type != SAMPLE_FLOAT || (!phase_path && in->info.channels % 2))
        fail_at(image_name(&in->info), 0,
                "the inverse needs the floats of --op complex, or magnitudes and --phase FILE");
}

static struct source *invert(struct source *in)
{
    check_spectrum(in);
    return fourier_inverse(in);
}

static int invert_polar(const struct cli *cli)
{
    if (cli->operand_count > 1)
        fail_usage("--phase goes with one file of magnitudes");
    const char *paths[] = { cli->operand_count ? cli->operands[0] : "-", phase_path };
    struct stream_set set = stream_set_begin(paths, 2);
    struct sink sink = cli_sink(cli);
    while (stream_set_next(&set)) {
        check_spectrum(set.frames[0]);
        check_spectrum(set.frames[1]);
        stream_set_check_sizes(&set);
        if (set.frames[0]->info.channels != set.frames[1]->info.channels)
            fail_at(phase_path, 0, "the phases and the magnitudes differ in their channels");
        sink_image(&sink, fourier_inverse(spectrum_from_polar(set.frames[0], set.frames[1])));
        frame_end();
        sink_end_frame(&sink);
    }
    sink_close(&sink);
    return STATUS_DONE;
}

/* Returns whether a filter was asked for. */
static bool settle_band(void)
{
    const char *band = band_pass ? band_pass : band_stop;
    if (!!band_pass + !!band_stop + (!isnan(low_pass) || !isnan(high_pass)) > 1)
        fail_usage("give one of --band-pass, --band-stop, and --low-pass or --high-pass");
    if (band) {
        const char *end = scan_level(band, &high_pass);
        end = end && *end == ',' ? scan_level(skip_blanks(end + 1), &low_pass) : NULL;
        if (!end || *end || high_pass < LEAST_FREQUENCY || low_pass > 1)
            fail_usage("a band is LOW,HIGH in cycles per pixel, such as 1/32,1/8, not '%s'", band);
    }
    if (high_pass >= low_pass)
        fail_usage("no frequency is above %g and below %g", high_pass, low_pass);
    filter.lowest = isnan(high_pass) ? 0 : high_pass;
    filter.highest = isnan(low_pass) ? 0 : low_pass;
    filter.stops = band_stop != NULL;
    filter.shape = (enum filter_shape)shape;
    filter.wraps = border == 1;
    return filter.lowest || filter.highest;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool filters = settle_band();
    writes_floats = is_float_format(cli.format) || op == COMPLEX;
    bool draws = !filters && !writes_floats && op != INVERSE;
    const void *of_filters[] = { &shape, &filter.order, &border, &offset };
    for (int i = 0; i < COUNT(of_filters); i++)
        cli_only_with(of_filters[i], filters, "to a filter, such as --low-pass");
    cli_only_with(&op, !filters, "without a filter");
    cli_only_with(&filter.order, shape == SHAPE_BUTTERWORTH, "to --shape butterworth");
    cli_only_with(&phase_path, op == INVERSE, "to --op inverse");
    cli_only_with(&range, draws, "to the drawing of a spectrum");
    cli_only_with(&look.colormap, draws, "to the drawing of a spectrum");
    if (op == COMPLEX && cli.format != FORMAT_DEFAULT && cli.format != FORMAT_NPY)
        fail_usage("--op complex is written as npy");
    look.style = op == PHASE ? SHOW_ANGLE : SHOW_SCALAR;
    if (op == MAGNITUDE && look.colormap < 0)
        look.colormap = COLORMAP_GRAY;
    if (range)
        false_color_set_range(&look, range);
    if (phase_path)
        return invert_polar(&cli);
    if (filters || op == INVERSE)
        return cli_pure_filter(&cli, filters ? apply_filter : invert);
    return cli_each_frame(&cli, write_spectrum);
}
