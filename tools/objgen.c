#include "base/text.h"
#include "cli/cli.h"
#include "cli/lists.h"
#include "color/convert.h"
#include "geometry/isosurface.h"
#include "geometry/mesh_shapes.h"
#include "io/bezier_file.h"

enum { HEIGHTFIELD = PRIMITIVE_ICOSPHERE + 1, PARAMETRIC, BEZIER, IMPLICIT };
static const char *const shapes[] = { PRIMITIVE_NAMES, "heightfield", "parametric",
                                      "bezier",        "implicit",    NULL };

static int segments;
static double tube = 0.25, height = 0.25;
static const char *range_texts[2] = { "0,1", "0,1" }, *bounds_text = "2";
static bool is_open;

static const struct cli_option options[] = {
    { 'n', "segments", "N",
      "steps round a shape or along its side (default 64; plane and box 1, bezier 16, implicit "
      "128)",
      CLI_INTEGER(&segments, 1, 1 << 14) },
    { 0, "tube", "RADIUS", "of a torus's tube", CLI_REAL(&tube, 1e-6, 1) },
    { 0, "height", "H", "of level 1 in a height field", CLI_REAL(&height, -INFINITY, INFINITY) },
    { 'u', "u-range", "FROM,TO", "of a parametric surface's u, such as 0,2*pi",
      CLI_TEXT(&range_texts[0]) },
    { 'v', "v-range", "FROM,TO", "the same for v", CLI_TEXT(&range_texts[1]) },
    { 0, "bounds", "BOX", "of an implicit surface: R for -R to R, or X0,Y0,Z0,X1,Y1,Z1",
      CLI_TEXT(&bounds_text) },
    { 0, "open", NULL, "leave an implicit surface open at its bounds", CLI_FLAG(&is_open) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "objgen",
    .summary = "make a mesh: a primitive, height field, parametric, Bezier or implicit surface",
    .example = "objgen torus | objrender -o torus.png",
    .operands = "SHAPE [FILE|FORMULA]",
    .min_operands = 1,
    .max_operands = 2,
    .writes = WRITES_MESHES,
    .options = options,
};

static struct mesh height_field(const char *path)
{
    struct image_stream stream = stream_begin(&path, 1);
    struct source *frame = stream_next(&stream);
    cli_refuse_drawing(frame);
    if (MIN(frame->info.width, frame->info.height) < 2)
        fail_at(image_name(&frame->info), 0, "a height field needs at least 2x2 pixels");
    bool alpha = frame->info.alpha;
    struct image image =
        source_to_image(convert_channels(convert_depth(frame, DEPTH_FLOAT), 1, alpha));
    frame_end();
    if (stream_next(&stream))
        fail_at(path, 0, "a height field takes one image; pick a frame with imgconvert");
    float *levels = (float *)image.pixels;
    for (size_t i = 0; alpha && i < (size_t)image.info.width * image.info.height; i++)
        levels[i] = levels[2 * i + 1] >= 0.5F ? levels[2 * i] : NAN;
    struct mesh mesh = height_field_mesh(levels, image.info.width, image.info.height, height);
    image_free(&image);
    return mesh;
}

static void read_range(const char *text, double range[2])
{
    struct formula *formula = formula_parse(text);
    if (formula->variables.count || formula->results.count != 2)
        fail_usage("a range is two numbers, such as 0,2*pi, not '%s'", text);
    struct formula_machine machine = formula_machine_new(formula);
    formula_run(&machine, 1);
    for (int i = 0; i < 2; i++)
        range[i] = *formula_result(&machine, i);
    if (!isfinite(range[1] - range[0]) || range[0] == range[1])
        fail_usage("the range '%s' must have two different, finite ends", text);
    formula_machine_free(&machine);
    formula_free(formula);
}

static struct mesh parametric(const char *text)
{
    double ranges[2][2];
    for (int i = 0; i < 2; i++)
        read_range(range_texts[i], ranges[i]);
    struct formula *formula = formula_parse(text);
    struct mesh mesh = parametric_mesh(formula, ranges, segments ? segments : 64);
    formula_free(formula);
    return mesh;
}

static struct mesh bezier(const char *path)
{
    size_t count;
    bezier_patch *patches = bezier_read(path, &count);
    struct mesh mesh = bezier_mesh(patches, count, segments ? segments : 16);
    free(patches);
    return mesh;
}

static struct mesh implicit(const char *text)
{
    double box[6];
    int count = scan_numbers(bounds_text, box, COUNT(box));
    for (int i = COUNT(box); count == 1 && i-- > 0;)
        box[i] = i < 3 ? -box[3] : box[0];
    if ((count != 1 && count != 6) || !(box[0] < box[3] && box[1] < box[4] && box[2] < box[5]))
        fail_usage("--bounds takes R above 0, or a low corner and a high one, not '%s'",
                   bounds_text);
    struct iso_grid grid = iso_grid_over(box, box + 3, segments ? segments : 128);
    grid.open = is_open;
    char *difference = equation_as_difference(text);
    struct formula *formula = formula_parse(difference);
    struct mesh mesh = isosurface_of_formula(&grid, formula);
    formula_free(formula);
    free(difference);
    return mesh;
}

static struct mesh generate(int shape, const char *argument)
{
    if (shape == HEIGHTFIELD || shape == BEZIER)
        return (shape == BEZIER ? bezier : height_field)(argument ? argument : "-");
    if (shape > HEIGHTFIELD && !argument)
        fail_usage("%s needs a formula, such as '%s'", shapes[shape],
                   shape == IMPLICIT ? "x^2 + y^2 + z^2 - 1" : "u, v, u*v");
    if (shape > HEIGHTFIELD)
        return (shape == IMPLICIT ? implicit : parametric)(argument);
    if (argument)
        fail_usage("%s takes no '%s'; objxform scales and moves it", shapes[shape], argument);
    if (segments && segments < 3 && shape != PRIMITIVE_PLANE && shape != PRIMITIVE_BOX)
        fail_usage("a round shape needs at least 3 segments");
    return primitive_mesh(shape, (struct primitive_settings){ segments, tube });
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    const char *name = strcmp(cli.operands[0], "cube") == 0 ? "box" : cli.operands[0];
    int shape = name_index(shapes, name);
    if (shape < 0)
        fail_usage("unknown shape '%s'%s", name,
                   *suggest_name(shapes, name) ? suggest_name(shapes, name) : "; see objgen(1)");
    cli_only_with(&segments, shape != HEIGHTFIELD, "to other shapes; resize the picture instead");
    cli_only_with(&tube, shape == PRIMITIVE_TORUS, "to a torus");
    cli_only_with(&height, shape == HEIGHTFIELD, "to a height field");
    for (int i = 0; i < 2; i++)
        cli_only_with(&range_texts[i], shape == PARAMETRIC, "to a parametric surface");
    cli_only_with(&bounds_text, shape == IMPLICIT, "to an implicit surface");
    cli_only_with(&is_open, shape == IMPLICIT, "to an implicit surface");
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    struct mesh mesh = generate(shape, cli.operand_count > 1 ? cli.operands[1] : NULL);
    if (!mesh_has_area(&mesh))
        fail_no_answer("there is no surface: %s",
                       shape == IMPLICIT ? "the formula does not change sign within --bounds"
                                         : "the points are unknown, or lie on a line");
    mesh_sink_write(&sink, &mesh);
    mesh_free(&mesh);
    return STATUS_DONE;
}
