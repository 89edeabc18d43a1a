#include "cli/depth_options.h"
#include "io/mesh_sink.h"
#include "recon/depth_cloud.h"
#include "stream/stream_set.h"

static struct depth_cloud cloud = { .step = 1, .max_depth = NAN, .max_angle = 85 };
static bool is_disparity;

static const struct cli_option options[] = {
    { 'd', "disparity", NULL, "the map is disparity, not depth", CLI_FLAG(&is_disparity) },
    CLI_DEPTH_OPTIONS,
    { 'm', "mesh", NULL, "join neighbouring points with triangles", CLI_FLAG(&cloud.has_faces) },
    { 'n', "normals", NULL, "give each point a normal", CLI_FLAG(&cloud.has_normals) },
    { 0, "max-angle", "DEGREES", "a surface turned further from the camera is taken for a gap",
      CLI_REAL(&cloud.max_angle, 1, 90) },
    { 0, "max-depth", "LENGTH", "leave out what is further",
      CLI_REAL(&cloud.max_depth, 0, INFINITY) },
    { 0, "step", "PIXELS", "between the points", CLI_INTEGER(&cloud.step, 1, MAX_SIDE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcloud",
    .summary = "turn depth or disparity maps into a coloured point cloud or a mesh",
    .example = "objrender --aov depth=depth.pfm --save-camera view.json -o view.png model.obj && "
               "imgcloud -c view.json depth.pfm view.png -o cloud.ply",
    .operands = "[MAP [PICTURE]]",
    .max_operands = 2,
    .writes = WRITES_MESHES,
    .options = options,
};

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (!has_depth_camera())
        fail_usage("give the map's --camera, or its --fov");
    depth_options_begin(is_disparity);
    cli_only_with(&cloud.max_angle, cloud.has_faces || cloud.has_normals,
                  "with --mesh or --normals");
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    static const char *const standard_input[] = { "-" };
    struct stream_set set = stream_set_begin(cli.operand_count ? cli.operands : standard_input,
                                             MAX(cli.operand_count, 1));
    for (; stream_set_next(&set); frame_end()) {
        cli_refuse_drawing(set.frames[0]);
        stream_set_check_sizes(&set);
        struct depth_view view = depth_view_for(&set.frames[0]->info, set.frame);
        depth_cloud_add(&cloud, depth_of_map(set.frames[0], &view),
                        set.count > 1 ? set.frames[1] : NULL, &view.camera);
    }
    depth_options_end(set.frame);
    if (!cloud.mesh.vertex_count)
        fail_no_answer("no %s: nothing has a known depth within the limits",
                       cloud.has_faces ? "triangles" : "points");
    mesh_find_bounds(&cloud.mesh);
    mesh_sink_write(&sink, &cloud.mesh);
    mesh_free(&cloud.mesh);
    return STATUS_DONE;
}
