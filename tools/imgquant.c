#include "base/first_frame.h"
#include "base/random.h"
#include "cli/cli.h"
#include "color/convert.h"
#include "filter/quantize.h"

enum method { ROUND, TRUNCATE, OPTIMAL };
static const char *const method_names[] = { "round", "truncate", "optimal", NULL };

static int levels, colors, method = ROUND, dither = DITHER_NONE, cell = 8;
static double range[2] = { 0, 1 };
static const char *palette_path, *saved_path;
static bool linear;

static const struct cli_option options[] = {
    { 'l', "levels", "N", "keep N levels in each channel", CLI_INTEGER(&levels, 2, 65536) },
    { 'm', "method", "METHOD", "how levels are placed", CLI_CHOICE(&method, method_names) },
    { 0, "range", "LOW,HIGH", "what round and truncate divide", CLI_VECTOR(range) },
    { 'c', "colors", "N", "keep the N colours that fit best",
      CLI_INTEGER(&colors, 1, MAX_PALETTE) },
    { 'p', "palette", "IMAGE", "use the colours of this image", CLI_FILE(&palette_path) },
    { 0, "save-palette", "FILE", "write the chosen colours or optimal levels as a row of pixels",
      CLI_FILE(&saved_path) },
    { 'd', "dither", "METHOD", "hide the steps; --dither alone is floyd-steinberg",
      CLI_CHOICE(&dither, dither_names) },
    { 0, "cell", "PIXELS", "the side of the ordered or halftone pattern",
      CLI_INTEGER(&cell, 2, 256) },
    { 0, "linear", NULL, "dither in linear light, to keep the brightness that a screen shows",
      CLI_FLAG(&linear) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgquant",
    .summary = "quantise an image to fewer levels or a palette of colours, with dither",
    .example = "imgquant --colors 16 --dither floyd-steinberg photo.jpg -o sixteen.png",
    .options = options,
};

static struct image given;
static struct sink saved;
static uint64_t frame_key;

static struct source *to_given_colors(struct source *in, const struct dithering *dithering)
{
    struct palette palette;
    if (!distinct_colors(convert_channels(source_of_image(&given), 3, given.info.alpha),
                         MAX_PALETTE, &palette) ||
        !palette.count)
        fail_at(palette_path, 0, "a palette needs 1 to %d colours; imgquant --colors makes one",
                MAX_PALETTE);
    struct levels *grays =
        color_channels(&in->info) == 1 ? palette_grays(&palette, &in->info) : NULL;
    if (grays)
        return quantize_to_levels(in, grays, dithering);
    return quantize_to_palette(convert_channels(in, 3, in->info.alpha), &palette, dithering);
}

static struct source *to_best(struct source *in, const struct dithering *dithering)
{
    if (colors && color_channels(&in->info) == 3) {
        struct palette palette = optimal_palette(in, colors);
        if (saved_path)
            sink_image(&saved, palette_image(&palette, &in->info));
        return quantize_to_palette(in, &palette, dithering);
    }
    struct levels *best = optimal_levels(in, colors ? colors : levels);
    if (saved_path)
        sink_image(&saved, levels_image(best, &in->info));
    return quantize_to_levels(in, best, dithering);
}

static struct source *quantize(struct source *in)
{
    struct dithering dithering = { dither, cell, frame_key = random_key(frame_key, 0), linear };
    int channels = color_channels(&in->info);
    if (in->info.kind == KIND_LABELS)
        fail_at(image_name(&in->info), 0, "this is a label map, and labels have no levels");
    if (!levels && channels != 1 && channels != 3)
        fail_at(image_name(&in->info), 0, "%d channels are not grey or RGB; give --levels",
                channels);
    if (palette_path)
        return to_given_colors(in, &dithering);
    if (colors || method == OPTIMAL) {
        struct source *out = to_best(in, &dithering);
        if (saved_path)
            sink_end_frame(&saved);
        return out;
    }
    if (in->info.type != SAMPLE_FLOAT && range[1] > 2)
        WARN_ONCE("levels run from 0 to 1; for steps of this image, write --range %g/%d,%g/%d",
                  range[0], in->info.maxval, range[1], in->info.maxval);
    return method == TRUNCATE ? quantize_down(in, levels, range[0], range[1])
                              : quantize_evenly(in, levels, range[0], range[1], &dithering);
}

/* --dither has no method if an option, a path or nothing follows it. */
static void complete_dither(int argc, char **argv)
{
    static char with_method[] = "--dither=floyd-steinberg";
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--dither") == 0 &&
            (i + 1 == argc || argv[i + 1][0] == '-' || strpbrk(argv[i + 1], "./")))
            argv[i] = with_method;
}

int main(int argc, char **argv)
{
    complete_dither(argc, argv);
    struct cli cli = cli_parse(&tool, argc, argv);
    if (cli_given(&levels) + cli_given(&colors) + cli_given(&palette_path) != 1)
        fail_usage("give one of --levels, --colors and --palette");
    cli_only_with(&method, levels, "to --levels");
    cli_only_with(range, levels && method != OPTIMAL, "to --levels that round or truncate");
    cli_only_with(&saved_path, colors || method == OPTIMAL, "to --colors and --method optimal");
    cli_only_with(&dither, method != TRUNCATE || !dither, "without --method truncate");
    cli_only_with(&cell, dither == DITHER_ORDERED || dither == DITHER_HALFTONE,
                  "to --dither ordered and halftone");
    cli_only_with(&linear, dither, "to --dither");
    if (!(range[1] - range[0] > 1e-30 && fmax(-range[0], range[1]) < 1e30))
        fail_usage("--range needs LOW below HIGH, and both within 1e30 of 0");
    if (dither == DITHER_ORDERED && cell & (cell - 1))
        fail_usage("--cell for ordered dither takes a power of two, not %d", cell);
    if (method == OPTIMAL && levels > MAX_PALETTE)
        fail_usage("--method optimal takes at most %d levels", MAX_PALETTE);
    if (palette_path)
        given = image_load(palette_path);
    if (saved_path)
        saved = sink_open(saved_path, FORMAT_DEFAULT);
    frame_key = cli.seed;
    for (long frame = 0; frame < first_frame(); frame++)
        frame_key = random_key(frame_key, 0);
    int status = cli_filter(&cli, quantize);
    sink_close(&saved);
    return status;
}
