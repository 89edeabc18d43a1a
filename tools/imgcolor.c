#include "cli/cli.h"
#include "draw/axes.h"
#include "draw/chromaticity.h"
#include "io/spectrum_table.h"

static int from = -1, to = -1, depth = -1, rule = GAMUT_KEEP, illuminant = ILLUMINANT_NONE;
static const char *from_primaries, *to_primaries, *within;
static bool reads_spectra, absolute, draws;
static struct size size = { 640, 680 };
static struct color_space source, target;
static struct gamut gamut = { .mark = { 1, 0, 1, 1 } };
static enum format format;

static const struct cli_option options[] = {
    { 0, "from", "MODEL", "the input's model, if not srgb (linear for Radiance HDR)",
      CLI_CHOICE(&from, color_model_names) },
    { 't', "to", "MODEL", "the output's model, if not srgb (xyz for spectra)",
      CLI_CHOICE(&to, color_model_names) },
    { 0, "from-primaries", "PRIMARIES",
      "other primaries for the input: a name, or x,y of red, green, blue and white",
      CLI_TEXT(&from_primaries) },
    { 0, "to-primaries", "PRIMARIES", "the same for the output", CLI_TEXT(&to_primaries) },
    { 'g', "gamut", "RULE", "what becomes of colours outside the gamut",
      CLI_CHOICE(&rule, gamut_rule_names) },
    { 0, "within", "PRIMARIES", "the gamut, if not the output's", CLI_TEXT(&within) },
    { 0, "mark-color", "COLOR", "for --gamut mark", CLI_COLOR(gamut.mark) },
    { 'd', "depth", "BITS", "sample depth", CLI_CHOICE(&depth, depth_names) },
    { 0, "spectrum", NULL, "read tables of spectra instead of images, and print their colours",
      CLI_FLAG(&reads_spectra) },
    { 0, "illuminant", "LIGHT", "spectra are reflectances under this",
      CLI_CHOICE(&illuminant, illuminant_names) },
    { 0, "absolute", NULL, "give spectra in lumens for watts, not scaled to Y = 1",
      CLI_FLAG(&absolute) },
    { 0, "diagram", NULL,
      "draw the chromaticity diagram, with the colours of any files named (- is standard input)",
      CLI_FLAG(&draws) },
    { 0, "size", "WxH", "of the diagram", CLI_SIZE(&size, MAX_PLOT_SIDE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcolor",
    .summary = "convert between colour spaces (Lab, HSV, P3...); spectra and chromaticity",
    .example = "imgcolor --to lab photo.jpg | imgsmooth | imgcolor --from lab -o soft.png",
    .operands = "[IMAGE|SPECTRA]...",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static struct color_space space_of(int model, const char *option, const char *primaries)
{
    struct color_space space = color_space_of((enum color_model)model);
    if (primaries)
        space.primaries = parse_primaries(option, primaries);
    return space;
}

static int output_depth(const struct image_info *in)
{
    int usual = is_picture_model(target.model) ? image_depth(in) : DEPTH_FLOAT;
    if (depth >= 0)
        return depth_values[depth];
    if (format == FORMAT_HDR || is_float_format(format))
        return DEPTH_FLOAT;
    if (format_holds_depth(format, usual))
        return usual == 1 ? UINT8_MAX : usual;
    return in->type == SAMPLE_U16 && format != FORMAT_JPEG ? UINT16_MAX : UINT8_MAX;
}

static void draw(struct sink *sink, struct source *colors, const char *const *names)
{
    struct chromaticity_diagram diagram = { size.width,
                                            size.height,
                                            1 + (to >= 0 || to_primaries),
                                            { source.primaries, target.primaries },
                                            colors,
                                            names };
    sink_image(sink, draw_chromaticity(&diagram));
}

static struct color_space space_in(const struct source *frame)
{
    struct color_space space = source;
    if (from < 0 && frame->info.kind == KIND_RADIANCE)
        space.model = COLOR_LINEAR;
    return space;
}

static struct source *convert(struct source *frame)
{
    return convert_color(frame, space_in(frame), target, &gamut, output_depth(&frame->info));
}

static void draw_frame(struct cli_run *run, struct source *frame)
{
    draw(&run->sink,
         convert_color(frame, space_in(frame), color_space_of(COLOR_XYZ), NULL, DEPTH_FLOAT), NULL);
}

static void list_colors(struct sink *sink, const spectrum_list *spectra, struct source *colors)
{
    static const char *columns[8] = { "image", "spectrum" };
    memcpy(columns + 2, color_facts[target.model].channels, sizeof color_facts->channels);
    source_load(colors);
    struct table_writer *table = sink_table(sink, columns);
    const float *value = (const float *)colors->row[0];
    for (size_t i = 0; i < spectra->count; i++) {
        table_put_image(table, spectra->items[i].file, 0);
        table_put_text(table, spectra->items[i].name);
        for (int c = 0; c < colors->info.channels; c++)
            table_put_real(table, *value++, 6);
    }
}

static int run_without_images(const struct cli *cli)
{
    struct sink sink = cli_sink(cli);
    spectrum_list spectra = { 0 };
    for (int i = 0; reads_spectra && i < MAX(cli->operand_count, 1); i++)
        read_spectra(&spectra, cli->operand_count ? cli->operands[i] : "-");
    struct source *xyz = reads_spectra ? spectra_as_xyz(&spectra, illuminant, absolute) : NULL;
    const char **names = frame_alloc((spectra.count + 1) * sizeof *names);
    for (size_t i = 0; i < spectra.count; i++)
        names[i] = spectra.items[i].name;
    if (draws)
        draw(&sink, xyz, names);
    else
        list_colors(&sink, &spectra,
                    convert_color(xyz, color_space_of(COLOR_XYZ), target, &gamut, DEPTH_FLOAT));
    frame_end();
    sink_close(&sink);
    free_spectra(&spectra);
    return STATUS_DONE;
}

static void check_usage(void)
{
    bool converts = !draws && !reads_spectra, prints = reads_spectra && !draws;
    cli_only_with(&from, !reads_spectra, "to images");
    cli_only_with(&from_primaries, !prints && !is_cie_model(source.model),
                  "to input that is a form of RGB");
    cli_only_with(&to_primaries, !is_cie_model(target.model), "to output that is a form of RGB");
    cli_only_with(&rule, !draws, "without --diagram");
    cli_only_with(&within, rule != GAMUT_KEEP, "to --gamut clip, map and mark");
    cli_only_with(gamut.mark, rule == GAMUT_MARK, "to --gamut mark");
    cli_only_with(&depth, converts, "to converted images");
    cli_only_with(&illuminant, reads_spectra, "to --spectrum");
    cli_only_with(&absolute, prints && illuminant == ILLUMINANT_NONE,
                  "to a table from --spectrum with no --illuminant");
    cli_only_with(&size, draws, "to --diagram");
    if (MIN(size.width, size.height) < MIN_PLOT_SIDE)
        fail_usage("--size must be at least %d a side", MIN_PLOT_SIDE);
    if (format != FORMAT_DEFAULT && is_table_format(format) != prints)
        fail_usage("%s",
                   prints ? "--spectrum prints tsv or json; add --diagram for a picture"
                          : "only --spectrum prints a table; imgstat --at gives a pixel's values");
    if (converts && from < 0 && to < 0 && !from_primaries && !to_primaries && !cli_given(&rule))
        fail_usage("name a conversion, such as --to lab; --help lists the models");
    if (converts && format == FORMAT_HDR && color_facts[target.model].transfer != TRANSFER_LINEAR)
        fail_usage("hdr holds linear RGB; use --to linear, or -f pfm");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    source = space_of(MAX(from, COLOR_SRGB), "from-primaries", from_primaries);
    target = space_of(to >= 0                   ? to
                      : reads_spectra && !draws ? COLOR_XYZ
                                                : COLOR_SRGB,
                      "to-primaries", to_primaries);
    gamut.rule = (enum gamut_rule)rule;
    gamut.primaries = within ? parse_primaries("within", within) : target.primaries;
    format = cli.format;
    check_usage();
    cli_check_depth(&cli, depth);
    if (reads_spectra || (draws && !cli.operand_count))
        return run_without_images(&cli);
    return draws ? cli_each_frame(&cli, draw_frame) : cli_pure_filter(&cli, convert);
}
