#include "base/path.h"
#include "cli/cli.h"
#include "cli/mesh_steps.h"
#include "io/mesh_file.h"

#define ADDER(name)                          \
    static void add_##name(const char *text) \
    {                                        \
        mesh_steps_add(STEP_##name, text);   \
    }
ADDER(TRANSLATE)
ADDER(ROTATE)
ADDER(QUATERNION)
ADDER(SCALE)
ADDER(MATRIX)
ADDER(MIRROR)
ADDER(UP)
ADDER(CENTER)
ADDER(FIT)
ADDER(FLIP)
ADDER(ORIENT)
ADDER(WELD)
ADDER(SPLIT)
ADDER(SUBDIVIDE)
ADDER(NORMALS)
ADDER(UV)
ADDER(UV_MATRIX)
ADDER(FLIP_V)
ADDER(COLOR)
ADDER(TEXTURE)

static double crease = NAN;

static const struct cli_option options[] = {
    { 't', "translate", "X,Y,Z", "move", CLI_CALL(add_TRANSLATE) },
    { 'r', "rotate", "AXIS,DEGREES",
      "turn about x, y, z or X,Y,Z; three angles turn about x, y, then z", CLI_CALL(add_ROTATE) },
    { 0, "quaternion", "X,Y,Z,W", "turn by a quaternion", CLI_CALL(add_QUATERNION) },
    { 's', "scale", "F", "scale by a factor, or by X,Y,Z", CLI_CALL(add_SCALE) },
    { 0, "matrix", "ROWS", "apply a 3x3, 3x4 or 4x4 matrix", CLI_CALL(add_MATRIX) },
    { 0, "mirror", "AXIS", "negate x, y or z, which changes handedness", CLI_CALL(add_MIRROR) },
    { 0, "up", "AXIS", "turn this axis, such as z or -y, to +y", CLI_CALL(add_UP) },
    { 0, "center", NULL, "move the middle of the bounds to the origin", CLI_CALL(add_CENTER) },
    { 0, "fit", NULL, "centre, and scale to just fit from -1 to 1", CLI_CALL(add_FIT) },
    { 0, "flip", NULL, "turn faces and normals inside out", CLI_CALL(add_FLIP) },
    { 0, "orient", NULL, "wind all faces alike, facing outwards", CLI_CALL(add_ORIENT) },
    { 0, "weld", "DISTANCE", "join vertices that are this close", CLI_CALL(add_WELD) },
    { 0, "split", "N", "cut each triangle into four, N times", CLI_CALL(add_SPLIT) },
    { 0, "subdivide", "N", "the same by Loop's rules, which round the shape",
      CLI_CALL(add_SUBDIVIDE) },
    { 0, "normals", "KIND", "replace normals: crease, smooth, flat or none",
      CLI_CALL(add_NORMALS) },
    { 0, "crease", "DEGREES",
      "folds that stay sharp in --normals crease (default 40) and --subdivide (default none)",
      CLI_REAL(&crease, 0, 180) },
    { 0, "uv", "KIND",
      "replace texture coordinates: planar, cylindrical, spherical, box, atlas or none",
      CLI_CALL(add_UV) },
    { 0, "uv-matrix", "ROWS", "apply a scale, two scales or a 2x3 matrix to them",
      CLI_CALL(add_UV_MATRIX) },
    { 0, "flip-v", NULL, "make v into 1 - v", CLI_CALL(add_FLIP_V) },
    { 0, "color", "COLOR", "replace materials and colours by an sRGB colour", CLI_CALL(add_COLOR) },
    { 0, "texture", "IMAGE", "replace them by a picture", CLI_CALL(add_TEXTURE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "objxform",
    .summary = "transform and subdivide a mesh, and give it normals or texture coordinates",
    .example = "objxform --rotate y,90 --fit model.obj | objrender -o turned.png",
    .operands = "[MESH]",
    .max_operands = 1,
    .writes = WRITES_MESHES,
    .options = options,
};

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&crease, mesh_steps_use_crease(), "with --normals crease or --subdivide");
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    const char *path = cli.operand_count ? cli.operands[0] : "-";
    struct mesh mesh = mesh_read(path);
    mesh_steps_run(&mesh, input_name(path), crease);
    mesh_sink_write(&sink, &mesh);
    mesh_free(&mesh);
    return STATUS_DONE;
}
