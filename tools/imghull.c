#include "cli/cli.h"
#include "io/mesh_sink.h"
#include "recon/hull.h"
#include "stream/posed_images.h"

static const char *const method_names[] = { "silhouette", "photo", NULL };
static struct hull hull = { .method = HULL_BY_CONTENT, .smoothness = 1 };
static double box[6] = { NAN };

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "what the images are (default: told from the first)",
      CLI_CHOICE(&hull.method, method_names) },
    { 'r', "resolution", "CELLS", "along the longest side (default 256, or 160 for photo)",
      CLI_INTEGER(&hull.cells, 8, MAX_HULL_CELLS) },
    { 0, "box", "X,Y,Z,X,Y,Z", "two opposite corners of the space to search (default: found)",
      CLI_VECTOR(box) },
    { 0, "misses", "N", "keep what lies outside no more silhouettes than this",
      CLI_INTEGER(&hull.misses, 0, MAX_HULL_MISSES) },
    { 0, "smoothness", "WEIGHT", "of the surface's area against the photos' colours",
      CLI_REAL(&hull.smoothness, 0.01, 100) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imghull",
    .summary = "carve a visual hull from silhouettes or photos with known cameras",
    .example = "campath --orbit 12 --size 160x120 model.obj >views.json && objrender -b none "
               "--camera views.json model.obj | imghull views.json - -r 64 -o hull.ply",
    .operands = "[CAMERAS [IMAGE]...]",
    .writes = WRITES_MESHES,
    .options = options,
};

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    for (int axis = 0; axis < 3; axis++) {
        if (cli_given(box) && box[axis] == box[axis + 3])
            fail_usage("the corners of --box must differ in x, y and z");
        hull.box[0][axis] = cli_given(box) ? fmin(box[axis], box[axis + 3]) : NAN;
        hull.box[1][axis] = fmax(box[axis], box[axis + 3]);
    }
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    struct camera_list cameras = camera_list_read(cli.operand_count ? cli.operands[0] : "-");
    free(read_posed_images(&cameras, cli.operands + 1, cli.operand_count - 1, hull_add, &hull));
    cli_only_with(&hull.misses, hull.method == HULL_SILHOUETTE, "to silhouettes");
    cli_only_with(&hull.smoothness, hull.method == HULL_PHOTO, "to photos");
    if (hull.method == HULL_PHOTO && hull.cells > MAX_PHOTO_HULL_CELLS)
        fail_usage("photos allow a --resolution of %d at most", MAX_PHOTO_HULL_CELLS);
    struct mesh mesh = hull_solve(&hull);
    mesh_sink_write(&sink, &mesh);
    mesh_free(&mesh);
    hull_free(&hull);
    camera_list_free(&cameras);
    return STATUS_DONE;
}
