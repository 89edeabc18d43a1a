#include "cli/cli.h"
#include "color/curve.h"
#include "color/tone.h"

static int depth = -1;
static struct size tiles = { 8, 8 };
static struct tone_settings tone = { .decode = NO_TRANSFER,
                                     .encode = NO_TRANSFER,
                                     .key = NAN,
                                     .exposure = NAN,
                                     .tone_map = TONE_MAP_NONE,
                                     .white = NAN,
                                     .range = { NAN, NAN },
                                     .tiling.limit = 2,
                                     .log = NAN,
                                     .exp = NAN,
                                     .contrast = 1,
                                     .gamma = NAN };

static const struct cli_option options[] = {
    { 0, "decode", "CODING", "from coded values to light",
      CLI_CHOICE(&tone.decode, transfer_names) },
    { 0, "key", "LEVEL",
      "expose so that the geometric mean of the luminance is this (default 0.18 for --tonemap "
      "without --exposure)",
      CLI_LEVEL(&tone.key, 1e-6, 1e6) },
    { 'e', "exposure", "STOPS", "double the light this many times",
      CLI_REAL(&tone.exposure, -100, 100) },
    { 't', "tonemap", "CURVE", "bring any amount of light into 0 to 1",
      CLI_CHOICE(&tone.tone_map, tone_map_names) },
    { 0, "white", "LIGHT", "the exposed light that --tonemap makes white",
      CLI_REAL(&tone.white, 1e-3, 1e9) },
    { 0, "stored", NULL, "take samples as light, with no sRGB coding unless it is named",
      CLI_FLAG(&tone.stored) },
    { 'r', "range", "LOW,HIGH", "stretch these levels to 0 and 1", CLI_VECTOR(tone.range) },
    { 'n', "normalize", NULL, "stretch the least and greatest levels to 0 and 1",
      CLI_FLAG(&tone.normalize) },
    { 0, "equalize", NULL, "flatten the histogram", CLI_FLAG(&tone.equalize) },
    { 0, "local-equalize", NULL, "flatten it around each pixel (CLAHE)",
      CLI_FLAG(&tone.equalize_locally) },
    { 0, "tiles", "WxH", "how many tiles --local-equalize has across and down",
      CLI_SIZE(&tiles, MAX_TILES) },
    { 0, "clip-limit", "FACTOR", "the most that a tile's bin counts, as a multiple of the mean",
      CLI_REAL(&tone.tiling.limit, 0.01, 1e6) },
    { 0, "log", "K", "log(1 + K v) / log(1 + K), which lifts shadows",
      CLI_REAL(&tone.log, 0.1, 1e30) },
    { 0, "exp", "K", "the inverse of --log K", CLI_REAL(&tone.exp, 0.1, 1e30) },
    { 'c', "contrast", "FACTOR", "multiply the distance from 0.5",
      CLI_REAL(&tone.contrast, 0, 1e6) },
    { 'b', "brightness", "LEVEL", "add this", CLI_LEVEL(&tone.brightness, -1e30, 1e30) },
    { 'g', "gamma", "G", "raise to the power 1/G", CLI_REAL(&tone.gamma, 0.01, 100) },
    { 'i', "invert", NULL, "subtract from 1", CLI_FLAG(&tone.invert) },
    { 0, "encode", "CODING", "from light to coded values",
      CLI_CHOICE(&tone.encode, transfer_names) },
    { 'd', "depth", "BITS", "sample depth, if not the input's", CLI_CHOICE(&depth, depth_names) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgtone",
    .summary = "change brightness, contrast, gamma or coding; equalise; expose and tone-map HDR",
    .example = "imgtone --contrast 1.2 --gamma 1.5 photo.jpg -o brighter.png",
    .options = options,
};

static enum format format;

/* The depth that will be written, so that nothing is rounded twice. */
static int output_depth(const struct image_info *in)
{
    if (depth >= 0)
        return depth_values[depth];
    if (format == FORMAT_HDR) /* which decodes a picture by itself */
        return tone.decode == NO_TRANSFER ? image_depth(in) : DEPTH_FLOAT;
    if (format_holds_depth(format, image_depth(in)))
        return image_depth(in);
    return is_float_format(format) ? DEPTH_FLOAT : UINT8_MAX;
}

/* Other programs count in steps of 255, and as levels those leave nothing of the picture. */
static void refuse_steps(int maxval)
{
    if (tone.decode != NO_TRANSFER || !isnan(tone.exposure) || !isnan(tone.key))
        return;
    if (tone.range[0] > 1 && tone.range[1] > 1)
        fail_usage("levels run from 0 to 1; for steps of this image, write --range %g/%d,%g/%d",
                   tone.range[0], maxval, tone.range[1], maxval);
    if (MIN(tone.range[0], tone.range[1]) >= 0 && MAX(tone.range[0], tone.range[1]) > 2)
        WARN_ONCE("levels run from 0 to 1; for steps of this image, write --range %g/%d,%g/%d",
                  tone.range[0], maxval, tone.range[1], maxval);
    if (isnan(tone.range[0]) && fabs(tone.brightness) > MAX(1, fabs(tone.contrast)))
        fail_usage("levels run from 0 to 1; for steps of this image, write --brightness %g/%d",
                   tone.brightness, maxval);
}

static struct source *retone(struct source *frame)
{
    int result_depth = output_depth(&frame->info);
    if (frame->info.type != SAMPLE_FLOAT && result_depth != DEPTH_FLOAT)
        refuse_steps(frame->info.maxval);
    return change_tone(frame, &tone, result_depth);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool maps = tone.tone_map != TONE_MAP_NONE;
    cli_only_with(&tone.white, maps, "to --tonemap");
    cli_only_with(&tone.stored, maps || !isnan(tone.exposure) || !isnan(tone.key),
                  "to --exposure, --key and --tonemap; the rest always work on stored values");
    cli_only_with(&tiles, tone.equalize_locally, "to --local-equalize");
    cli_only_with(&tone.tiling.limit, tone.equalize_locally, "to --local-equalize");
    cli_only_with(&tone.equalize, !tone.equalize_locally, "without --local-equalize");
    cli_only_with(&tone.normalize, isnan(tone.range[0]), "without --range");
    if (tone.range[0] == tone.range[1])
        fail_usage("--range takes two different levels");
    cli_check_depth(&cli, depth);

    bool has_work = false;
    for (const struct cli_option *option = options; option->name; option++)
        has_work |= option->value.target != &depth && cli_given(option->value.target);
    if (!has_work)
        fail_usage("name a change, such as --gamma 2.2 or --equalize; --help lists them");
    if (maps && isnan(tone.exposure) && isnan(tone.key))
        tone.key = 0.18;
    tone.tiling.columns = tiles.width;
    tone.tiling.rows = tiles.height;
    format = cli.format;
    return cli_pure_filter(&cli, retone);
}
