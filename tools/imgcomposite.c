#include "cli/cli.h"
#include "color/names.h"
#include "filter/composite.h"
#include "stream/stream_set.h"

#include <strings.h>

enum premultiplied { NONE, FRONT, BACK, INPUTS, OUTPUT, ALL };
static const char *const premultiplied_names[] = { "none",   "front", "back", "inputs",
                                                   "output", "all",   NULL };

static int op = COMPOSITE_OVER, premultiplied = NONE;
static double offset[2], opacity = 1, background[4] = { NAN };
static const char *matte_path, *key_name;
static struct screen_key key = { .tolerance = NAN };
static bool stored;

static const struct cli_option options[] = {
    { 0, "op", "OPERATOR", "how FRONT (src) meets BACK (dst)",
      CLI_CHOICE(&op, composite_op_names) },
    { 0, "offset", "X,Y", "where the front's top-left pixel goes", CLI_VECTOR(offset) },
    { 0, "opacity", "LEVEL", "multiplies the front's alpha", CLI_LEVEL(&opacity, 0, 1) },
    { 'm', "matte", "FILE", "an image that multiplies the front's alpha", CLI_FILE(&matte_path) },
    { 'k', "key", "COLOR",
      "remove a screen from the front: green or blue to measure it, or its exact colour",
      CLI_TEXT(&key_name) },
    { 0, "tolerance", "LEVEL",
      "how much weaker than the key a colour is still all screen (default: measured, or 0.1)",
      CLI_LEVEL(&key.tolerance, 0, 0.99) },
    { 'b', "background", "COLOR", "a plain colour, or none, instead of BACK",
      CLI_COLOR(background) },
    { 0, "premultiplied", "WHICH", "the images whose colour is multiplied by alpha",
      CLI_CHOICE(&premultiplied, premultiplied_names) },
    { 0, "stored", NULL, "mix the stored values, not linear light", CLI_FLAG(&stored) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcomposite",
    .summary = "overlay or blend one image on another, with alpha, a matte or a green screen",
    .example = "imggen checker --size 64x64 | imgcomposite --offset 20,20 --opacity 50% - "
               "photo.jpg -o marked.png",
    .operands = "[FRONT] [BACK]",
    .max_operands = 2,
    .options = options,
};

static void read_key(void)
{
    double color[4];
    key.measured = strcasecmp(key_name, "green") == 0 || strcasecmp(key_name, "blue") == 0;
    if (!parse_color(strcasecmp(key_name, "green") == 0 ? "lime" : key_name, color))
        fail_usage("--key takes green, blue or a colour such as #00b140, not '%s'", key_name);
    if (fabs(color[0] - color[1]) + fabs(color[1] - color[2]) < 0.02)
        fail_usage("--key needs a hue, and '%s' is a grey; make a --matte with imgcalc", key_name);
    memcpy(key.color, color, sizeof key.color);
}

static int whole_offset(double pixels)
{
    if (pixels != floor(pixels) || fabs(pixels) > MAX_SIDE)
        fail_usage("--offset takes whole pixels up to %d, not %g; imgwarp moves by fractions",
                   MAX_SIDE, pixels);
    return (int)pixels;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&key.tolerance, key_name, "with --key");
    cli_only_with(background, cli.operand_count < 2, "instead of BACK");
    bool has_back = !cli_given(background);
    if (has_back && !cli.operand_count)
        fail_usage("expected FRONT and BACK, or --background; see --help");
    if (!has_back && premultiplied == BACK)
        fail_usage("--premultiplied back applies only to an image as BACK");
    if (key_name)
        read_key();
    bool inputs_premultiplied = premultiplied == INPUTS || premultiplied == ALL;
    struct composite_job job = { .op = op,
                                 .key = key_name ? &key : NULL,
                                 .background = background,
                                 .x = whole_offset(offset[0]),
                                 .y = whole_offset(offset[1]),
                                 .opacity = (float)opacity,
                                 .stored = stored,
                                 .front_premultiplied =
                                     inputs_premultiplied || premultiplied == FRONT,
                                 .back_premultiplied =
                                     inputs_premultiplied || premultiplied == BACK,
                                 .output_premultiplied = premultiplied >= OUTPUT };
    const char *paths[3];
    int count = 0;
    for (; count < 1 + has_back; count++)
        paths[count] = count < cli.operand_count ? cli.operands[count] : "-";
    if (matte_path)
        paths[count++] = matte_path;

    struct stream_set set = stream_set_begin(paths, count);
    struct sink sink = cli_sink(&cli);
    while (stream_set_next(&set)) {
        job.front = set.frames[0];
        job.back = has_back ? set.frames[1] : NULL;
        job.matte = matte_path ? set.frames[count - 1] : NULL;
        sink_image(&sink, composite(&job));
        frame_end();
        sink_end_frame(&sink);
    }
    sink_close(&sink);
    return STATUS_DONE;
}
