#include "cli/cli.h"
#include "recon/point_tables.h"

enum operation { PROJECT, BACK_PROJECT, TRIANGULATE, POSE };
static const char *const operation_names[] = { "project", "back-project", "triangulate", "pose",
                                               NULL };

static int operation = PROJECT;
static const char *camera_path;
static double depth = NAN, plane[4] = { NAN }, threshold = 4;
static bool only_visible, is_mesh;

static const struct cli_option options[] = {
    { 'c', "camera", "FILE", "one camera or several; required", CLI_FILE(&camera_path) },
    { 0, "op", "OP", "what to find", CLI_CHOICE(&operation, operation_names) },
    { 0, "mesh", NULL, "project: the input is a mesh or cloud, as .obj, .ply and .stl imply",
      CLI_FLAG(&is_mesh) },
    { 0, "visible", NULL, "project: leave out the points that miss the picture",
      CLI_FLAG(&only_visible) },
    { 0, "depth", "Z", "back-project: to this depth, not the table's",
      CLI_REAL(&depth, 1e-30, 1e30) },
    { 0, "plane", "A,B,C,D", "back-project: onto the plane Ax + By + Cz + D = 0",
      CLI_VECTOR(plane) },
    { 't', "threshold", "PIXELS", "pose: points that miss by more are left out",
      CLI_REAL(&threshold, 1e-6, 1e6) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "camproject",
    .summary = "project, back-project and triangulate points, or find a pose from them (PnP)",
    .example = "campath --orbit 4 model.obj | camproject --camera - model.obj -o pixels.tsv",
    .operands = "[TABLE]",
    .max_operands = 1,
    .writes = WRITES_TABLES,
    .options = options,
};

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    const char *path = cli.operand_count ? cli.operands[0] : "-";
    cli_only_with(&is_mesh, operation == PROJECT, "to --op project");
    cli_only_with(&only_visible, operation == PROJECT, "to --op project");
    cli_only_with(&depth, operation == BACK_PROJECT, "to --op back-project");
    cli_only_with(plane, operation == BACK_PROJECT && isnan(depth),
                  "to --op back-project without --depth");
    cli_only_with(&threshold, operation == POSE, "to --op pose");
    if (!camera_path)
        fail_usage("give the cameras with --camera FILE");
    if (strcmp(camera_path, "-") == 0 && strcmp(path, "-") == 0)
        fail_usage("the cameras and the points cannot both come from standard input");
    if (plane[0] == 0 && plane[1] == 0 && plane[2] == 0)
        fail_usage("--plane needs a normal A,B,C that is not zero");
    if (operation == POSE && cli.format == FORMAT_TSV)
        fail_usage("--op pose writes cameras, which are JSON");
    struct sink sink = cli_sink(&cli);
    struct camera_list cameras =
        (operation == POSE ? lens_list_read : camera_list_read)(camera_path);
    if (operation == PROJECT)
        project_points(&sink, path, is_mesh || mesh_format_by_suffix(path) != MESH_FORMAT_DEFAULT,
                       &cameras, only_visible);
    else if (operation == BACK_PROJECT)
        back_project_points(&sink, path, &cameras, depth, cli_given(plane) ? plane : NULL);
    else if (operation == TRIANGULATE)
        triangulate_points(&sink, path, &cameras);
    else
        find_poses(&sink, path, &cameras, threshold, cli.seed);
    sink_close(&sink);
    camera_list_free(&cameras);
    return STATUS_DONE;
}
