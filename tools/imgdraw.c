#include "cli/cli.h"
#include "draw/sketch.h"
#include "draw/table_marks.h"
#include "draw/tiles.h"

static struct sketch sketch;
static struct figure_settings settings = UNSET_FIGURE_SETTINGS;
static struct size size;
static double background[4] = { 0, 0, 0, 1 };
static const char *font;
static bool fill, outline, aliased, smooth; /* given since the last shape */

static const struct figure_settings *current_settings(void)
{
    if ((fill && outline) || (aliased && smooth))
        fail_usage("a shape cannot take both %s",
                   fill && outline ? "--fill and --outline" : "--aliased and --smooth");
    settings.fill = fill || outline ? fill : settings.fill;
    settings.aliased = aliased || smooth ? aliased : settings.aliased;
    fill = outline = aliased = smooth = false;
    return &settings;
}

#define ADDER(name, type)                                    \
    static void name(const char *text)                       \
    {                                                        \
        sketch_add(&sketch, type, text, current_settings()); \
    }
ADDER(add_point, FIGURE_POINT)
ADDER(add_line, FIGURE_LINE)
ADDER(add_arrow, FIGURE_ARROW)
ADDER(add_box, FIGURE_BOX)
ADDER(add_circle, FIGURE_CIRCLE)
ADDER(add_ellipse, FIGURE_ELLIPSE)
ADDER(add_polygon, FIGURE_POLYGON)
ADDER(add_text, FIGURE_TEXT)
ADDER(add_table, FIGURE_TABLE)

static const struct cli_option options[] = {
    { 0, "point", "X,Y", "a dot as wide as the pen", CLI_CALL(add_point) },
    { 0, "line", "X,Y,X,Y...", "a line through two or more points", CLI_CALL(add_line) },
    { 0, "arrow", "X1,Y1,X2,Y2", "an arrow to the second point", CLI_CALL(add_arrow) },
    { 0, "box", "WxH+X+Y", "a box, also as X,Y,W,H", CLI_CALL(add_box) },
    { 0, "circle", "X,Y,RADIUS", "a circle", CLI_CALL(add_circle) },
    { 0, "ellipse", "X,Y,A,B[,ANGLE]", "an ellipse with these semi-axes", CLI_CALL(add_ellipse) },
    { 0, "polygon", "X,Y,X,Y,X,Y...", "a closed polygon", CLI_CALL(add_polygon) },
    { 0, "text", "X,Y,TEXT", "UTF-8 text, from its top-left corner", CLI_CALL(add_text) },
    { 't', "table", "FILE", "a mark for each row that names the frame", CLI_CALL(add_table) },
    { 'c', "color", "COLOR", "of the shapes that follow (default green, or one for each label)",
      CLI_COLOR(settings.color) },
    { 'w', "width", "PIXELS", "of lines (default 1; for tables, to suit the picture)",
      CLI_REAL(&settings.width, 0.01, MAX_SIDE) },
    { 0, "fill", NULL, "fill closed shapes", CLI_FLAG(&fill) },
    { 0, "outline", NULL, "outline them, as by default", CLI_FLAG(&outline) },
    { 0, "aliased", NULL, "paint whole pixels, by Bresenham's rules", CLI_FLAG(&aliased) },
    { 0, "smooth", NULL, "anti-alias, as by default on pictures", CLI_FLAG(&smooth) },
    { 0, "font-size", "PIXELS", "the height of an em (default to suit the picture)",
      CLI_INTEGER(&settings.text_size, 1, MAX_TEXT_SIZE) },
    { 0, "marks", "FORM", "what a table's rows are", CLI_CHOICE(&settings.form, mark_form_names) },
    { 0, "caption", "COLUMNS", "to write by each mark, or none (default label,score)",
      CLI_TEXT(&settings.captions) },
    { 0, "font", "FILE", "a TrueType or OpenType font for all text", CLI_FILE(&font) },
    { 0, "size", "WxH", "read nothing, and draw on a blank picture", CLI_SIZE(&size, MAX_SIDE) },
    { 0, "background", "COLOR", "of that picture", CLI_COLOR(background) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgdraw",
    .summary = "annotate a picture with shapes, text and the rows of tables",
    .example = "imgdraw --color red --circle 160,120,40 --text '10,10,Look' photo.jpg -o out.png",
    .options = options,
};

static void draw_on_blank(struct sink *sink)
{
    float ground[4];
    for (int c = 0; c < 4; c++)
        ground[c] = (float)background[c];
    struct image_info info = picture_info(size.width, size.height, 3 + (ground[3] < 1), UINT8_MAX);
    sink_image(sink, sketch_paint(&sketch, plain_ground(&info, ground), NULL));
    frame_end();
    sink_end_frame(sink);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(background, cli_given(&size), "to --size");
    cli_only_with(&size, !cli.operand_count, "where no image is named");
    cli_only_with(&font, sketch_may_write(&sketch), "to --text and --table");
    if (!sketch.figures.count)
        fail_usage("there is nothing to draw: give a shape, --text or --table");
    int readers = sketch_standard_inputs(&sketch) + (!cli.operand_count && !size.width);
    for (int i = 0; i < cli.operand_count; i++)
        readers += strcmp(cli.operands[i], "-") == 0;
    if (readers > 1)
        fail_usage("only one table or image can come from standard input; name the other");
    text_use_font(font);
    sketch_prepare(&sketch, current_settings());

    struct cli_run run = { stream_begin(cli.operands, cli.operand_count), cli_sink(&cli), NULL };
    if (size.width)
        draw_on_blank(&run.sink);
    for (struct source *frame; !size.width && (frame = stream_next(&run.stream));) {
        sink_image(&run.sink, sketch_paint(&sketch, frame, &run.stream));
        frame_end();
        sink_end_frame(&run.sink);
    }
    sketch_finish(&sketch); /* before the output is put in place, since it may fail */
    sink_close(&run.sink);
    return STATUS_DONE;
}
