#include "cli/cli.h"
#include "io/camera_list.h"
#include "io/mesh_sink.h"
#include "recon/mvs.h"
#include "stream/posed_images.h"
#include "trace/depth_bounds.h"

static struct mvs_settings settings = MVS_DEFAULTS;
static const char *depth_path, *hull_path;
static double range[2] = { NAN, NAN };

static const struct cli_option options[] = {
    { 'd', "depth", "FILE", "also write a depth map for each camera, in their order, as floats",
      CLI_FILE(&depth_path) },
    { 0, "range", "NEAR,FAR", "search only these depths (default: found for each view)",
      CLI_VECTOR(range) },
    { 0, "hull", "MESH", "search only inside this solid, such as imghull makes",
      CLI_FILE(&hull_path) },
    { 0, "max-size", "PIXELS", "shrink pictures whose longer side is above this",
      CLI_INTEGER(&settings.longest_side, 32, MAX_MVS_SIDE) },
    { 0, "neighbors", "N", "how many views each is compared with",
      CLI_INTEGER(&settings.sources, 1, MAX_MVS_SOURCES) },
    { 0, "min-views", "N", "how many depth maps must agree on a point; 1 checks nothing",
      CLI_INTEGER(&settings.agreeing, 1, MAX_MVS_NEIGHBORS / 2.0) },
    { 0, "tolerance", "PIXELS", "how closely they must agree",
      CLI_REAL(&settings.tolerance, 0.01, 20) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgmvs",
    .summary = "make dense points from posed pictures by multi-view stereo, for photogrammetry",
    .example = "campath --orbit 48 --size 160x120 model.obj | sed -n 1,3p >views.json && "
               "objrender --camera views.json model.obj | imgmvs views.json - -o cloud.ply",
    .operands = "[CAMERAS [IMAGE]...]",
    .writes = WRITES_MESHES,
    .options = options,
};

static void add_view(void *mvs, const struct camera *camera, struct source *picture)
{
    mvs_add(mvs, camera, picture);
}

static void report_empty_views(const struct mvs *mvs, const int *views)
{
    size_t count = mvs->views.count, empty = 0;
    for (size_t i = 0; i < count; i++)
        empty += !mvs->views.items[i].known;
    if (empty == count)
        fail_no_answer("the views agree on no surface: they must show the same texture from "
                       "different places, and their cameras must be right");
    for (size_t i = 0; i < count; i++) {
        const struct mvs_view *view = &mvs->views.items[views[i] - 1];
        if (!view->known && view->given.name)
            warning("%s shares no surface with the other views", view->given.name);
        else if (!view->known)
            warning("camera %zu shares no surface with the other views", i + 1);
    }
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (cli_given(range) && !(range[0] > 0 && range[1] > range[0]))
        fail_usage("--range needs 0 < NEAR < FAR");
    if (cli_given(range))
        memcpy(settings.range, range, sizeof range);
    settings.seed = cli.seed;
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    struct sink depths = depth_path ? sink_open(depth_path, FORMAT_DEFAULT) : (struct sink){ 0 };
    if (depth_path && depths.format != FORMAT_DEFAULT && depths.format != FORMAT_PFM &&
        depths.format != FORMAT_NPY)
        fail_usage("%s: depths are written as PFM or NumPy; imgvis draws them", depth_path);
    struct camera_list cameras = camera_list_read(cli.operand_count ? cli.operands[0] : "-");
    struct depth_bounds hull =
        hull_path ? depth_bounds_load(hull_path) : (struct depth_bounds){ 0 };
    settings.bounds = hull_path ? narrow_to_bounds : NULL;
    settings.bounds_context = &hull;
    struct mvs mvs = { .settings = settings };
    int *views =
        read_posed_images(&cameras, cli.operands + 1, cli.operand_count - 1, add_view, &mvs);
    if (mvs.views.count < (size_t)MAX(settings.agreeing, 2))
        fail_no_answer("this needs %d views or more, but has %zu", MAX(settings.agreeing, 2),
                       mvs.views.count);
    mvs_solve(&mvs);
    report_empty_views(&mvs, views);
    for (size_t i = 0; depth_path && i < cameras.list.count; i++) {
        sink_image(&depths, mvs_depth_map(&mvs, views[i] - 1));
        frame_end();
        sink_end_frame(&depths);
    }
    struct mesh cloud = mvs_cloud(&mvs);
    mvs_free(&mvs);
    mesh_sink_write(&sink, &cloud);
    if (depth_path)
        sink_close(&depths);
    mesh_free(&cloud);
    if (hull_path)
        depth_bounds_free(&hull);
    camera_list_free(&cameras);
    free(views);
    return STATUS_DONE;
}
