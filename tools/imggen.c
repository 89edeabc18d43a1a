#include "base/text.h"
#include "cli/cli.h"
#include "draw/pattern.h"

static const char *const pattern_names[] = { "perlin", "zoneplate", "checker", "ramp",
                                             "radial", "mach",      "steps",   NULL };

static struct pattern pattern = {
    .cell = 64, .steps = 8, .z_step = 1, .dark = { 0, 0, 0, 1 }, .light = { 1, 1, 1, 1 }
};
static struct size size = { 512, 512 };
static int depth_choice = -1, frame_count = 1, octaves;
static double lacunarity = 2, gain = 0.5, start = NAN;

static const struct cli_option options[] = {
    { 's', "size", "WxH", "of the picture", CLI_SIZE(&size, MAX_SIDE) },
    { 'd', "depth", "DEPTH", "of the samples (default 8, or float for a float format)",
      CLI_CHOICE(&depth_choice, depth_names) },
    { 'n', "frames", "N", "how many frames; perlin moves through 3D noise",
      CLI_INTEGER(&frame_count, 1, INT32_MAX) },
    { 'c', "cell", "PIXELS", "side of a checker square, or of perlin's coarsest lattice",
      CLI_REAL(&pattern.cell, 1, 1e7) },
    { 0, "octaves", "N", "perlin: terms of the fractal sum (default: all that pixels can show)",
      CLI_INTEGER(&octaves, 1, MAX_OCTAVES) },
    { 0, "gain", "FACTOR", "perlin: each octave's amplitude over the last's",
      CLI_REAL(&gain, 0, 4) },
    { 0, "lacunarity", "FACTOR", "perlin: each octave's frequency over the last's",
      CLI_REAL(&lacunarity, 1.1, 16) },
    { 0, "time", "FRAMES", "perlin: the number of the first frame in 3D noise",
      CLI_REAL(&start, -1e9, 1e9) },
    { 0, "speed", "PIXELS", "perlin: how far apart frames cut the 3D noise",
      CLI_REAL(&pattern.z_step, 0, 1e6) },
    { 'a', "angle", "DEGREES", "the way that ramp, mach and steps rise: 0 is right, 90 up",
      CLI_REAL(&pattern.angle, -360, 360) },
    { 0, "steps", "N", "how many levels steps has", CLI_INTEGER(&pattern.steps, 2, 65536) },
    { 0, "dark", "COLOR", "the colour for level 0", CLI_COLOR(pattern.dark) },
    { 0, "light", "COLOR", "the colour for level 1", CLI_COLOR(pattern.light) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imggen",
    .summary =
        "generate Perlin noise or a test pattern: zone plate, checkerboard, ramps, Mach bands",
    .example = "imggen perlin --size 640x480 --dark blue --light white -o clouds.png",
    .operands = "perlin|zoneplate|checker|ramp|radial|mach|steps",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
};

static void refuse_unused_options(enum pattern_shape shape)
{
    const void *const of_noise[] = { &octaves, &gain, &lacunarity, &start, &pattern.z_step };
    for (int i = 0; i < COUNT(of_noise); i++)
        cli_only_with(of_noise[i], shape == PATTERN_PERLIN, "to perlin");
    cli_only_with(&pattern.z_step, frame_count > 1 || !isnan(start), "with --frames or --time");
    cli_only_with(&gain, octaves != 1, "to two or more octaves");
    cli_only_with(&lacunarity, octaves != 1, "to two or more octaves");
    cli_only_with(&pattern.cell, shape == PATTERN_PERLIN || shape == PATTERN_CHECKER,
                  "to perlin and checker");
    cli_only_with(&pattern.angle,
                  shape == PATTERN_RAMP || shape == PATTERN_MACH || shape == PATTERN_STEPS,
                  "to ramp, mach and steps");
    cli_only_with(&pattern.steps, shape == PATTERN_STEPS, "to steps");
}

static void make_fractal(int seed)
{
    double footprint = MAX(pattern.z_step, 1) / pattern.cell;
    int seen = fractal_octaves_seen(lacunarity, footprint);
    if (!seen)
        fail_usage("noise this fine would only alias; --cell must be over twice %s",
                   pattern.z_step > 1 ? "--speed" : "a pixel");
    int dimensions = frame_count > 1 || !isnan(start) ? 3 : 2;
    pattern.fractal = fractal_new(seed, dimensions, octaves ? octaves : seen, lacunarity, gain);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_check_depth(&cli, depth_choice);
    int shape = name_index(pattern_names, cli.operands[0]);
    if (shape < 0)
        fail_usage("'%s' is not one of %s%s", cli.operands[0], tool.operands,
                   suggest_name(pattern_names, cli.operands[0]));
    refuse_unused_options(pattern.shape = shape);
    if (shape == PATTERN_PERLIN)
        make_fractal(cli.seed);
    int depth = depth_choice >= 0             ? depth_values[depth_choice]
                : is_float_format(cli.format) ? DEPTH_FLOAT
                                              : UINT8_MAX;
    struct sink sink = cli_sink(&cli);
    for (int frame = 0; frame < frame_count; frame++) {
        pattern.z = (frame + (isnan(start) ? 0 : start)) * pattern.z_step;
        sink_image(&sink, draw_pattern(&pattern, size.width, size.height, depth));
        frame_end();
        sink_end_frame(&sink);
    }
    sink_close(&sink);
    return STATUS_DONE;
}
