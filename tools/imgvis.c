#include "cli/cli.h"
#include "draw/false_color.h"
#include "io/raster.h"

static struct false_color look = FALSE_COLOR(SHOW_SCALAR);
static int style = -1;
static bool legend, has_range;

static void set_range(const char *text)
{
    false_color_set_range(&look, text);
    has_range = true;
}

static const struct cli_option options[] = {
    { 'a', "as", "KIND", "what the data is, if not what it seems",
      CLI_CHOICE(&style, false_color_names) },
    { 'r', "range", "[LOW,]HIGH",
      "the values at the ends of the scale (default from the first frame with signal)",
      CLI_CALL(set_range) },
    { 'c', "colormap", "NAME", "the colours, if not the kind's own",
      CLI_CHOICE(&look.colormap, colormap_names) },
    { 'l', "legend", NULL, "add a strip below that explains the colours", CLI_FLAG(&legend) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgvis",
    .summary =
        "visualise depth, flow, normals, labels and other data in false colour or a heat map",
    .example = "imgvis --legend photo.jpg -o brightness.png",
    .options = options,
};

static void refuse_unused_options(void)
{
    const char *name = false_color_names[look.style];
    if (look.colormap >= 0 && look.style >= SHOW_FLOW)
        fail_usage("--colormap does not apply to data shown as %s", name);
    if (has_range && look.style > SHOW_FLOW)
        fail_usage("--range does not apply to data shown as %s", name);
    if (look.style == SHOW_FLOW && has_range &&
        (look.high <= 0 || (!isnan(look.low) && look.low != 0 && look.low != -look.high)))
        fail_usage("--range for flow is one speed, that of the full colours");
}

static void copy_rows(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] =
            memcpy(image_row(self->state, y), self->input->row[y], row_bytes(&self->info));
}

/* For a frame that is read twice. One block gets huge pages, which kept bands do not. */
static struct source *in_one_block(struct source *data)
{
    struct image block = frame_image(&data->info);
    return source_new(&(struct stage){ .info = data->info,
                                       .input = data,
                                       .run = copy_rows,
                                       .state = FRAME_COPY(block),
                                       .borrows = true });
}

static struct source *show(struct source *data)
{
    static const char *const subjects[] = { "data",   "data", "data",    "depth", "disparity",
                                            "angles", "flow", "normals", "labels" };
    cli_refuse_drawing(data);
    if (isnan(look.high) && look.style < SHOW_NORMAL && data->info.type == SAMPLE_FLOAT &&
        !raster_is_worth_rereading(data))
        data = in_one_block(data);
    if (style < 0)
        false_color_guess(&look, data);
    refuse_unused_options();
    return (legend ? false_color_with_legend : false_color)(&look, data, subjects[look.style]);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    look.style = MAX(style, SHOW_SCALAR);
    refuse_unused_options();
    return cli_filter(&cli, show);
}
