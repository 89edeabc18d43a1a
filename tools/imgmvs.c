#include "cli/cli.h"
#include "io/camera_list.h"
#include "io/mesh_sink.h"
#include "recon/mvs.h"

#include <unistd.h>

static struct mvs_settings settings = MVS_DEFAULTS;
static const char *depth_path;
static double range[2] = { NAN, NAN };

static const struct cli_option options[] = {
    { 'd', "depth", "FILE", "also write a depth map for each camera, in their order, as floats",
      CLI_FILE(&depth_path) },
    { 0, "range", "NEAR,FAR", "search only these depths (default: found for each view)",
      CLI_VECTOR(range) },
    { 0, "max-size", "PIXELS", "shrink pictures whose longer side is above this",
      CLI_INTEGER(&settings.longest_side, 32, MAX_MVS_SIDE) },
    { 0, "neighbors", "N", "how many views each is compared with",
      CLI_INTEGER(&settings.sources, 1, MAX_MVS_SOURCES) },
    { 0, "min-views", "N", "how many depth maps must agree on a point; 1 checks nothing",
      CLI_INTEGER(&settings.agreeing, 1, MAX_MVS_NEIGHBORS / 2) },
    { 0, "tolerance", "PIXELS", "how closely they must agree",
      CLI_REAL(&settings.tolerance, 0.01, 20) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgmvs",
    .summary = "make dense coloured points from pictures with known cameras",
    .example = "campath --orbit 48 --size 160x120 model.obj | sed -n 1,3p >views.json && "
               "objrender --camera views.json model.obj | imgmvs views.json - -o cloud.ply",
    .operands = "[CAMERAS [IMAGE]...]",
    .writes = WRITES_MESHES,
    .options = options,
};

static void add_view(struct mvs *mvs, const struct camera_list *cameras, int index,
                     struct source *frame)
{
    struct camera camera =
        camera_list_resized(cameras, index, frame->info.width, frame->info.height);
    mvs_add(mvs, &camera, frame);
    frame_end();
}

/* A relative name is from the current folder, or else from that of the cameras' file. */
static char *find_picture(const struct camera_list *cameras, int index)
{
    const char *name = cameras->list.items[index].name, *slash = strrchr(cameras->path, '/');
    if (!name)
        fail_at(cameras->path, 0,
                "camera %d names no image; give the images too: imgmvs %s IMAGE...", index + 1,
                strcmp(cameras->path, "standard input") != 0 ? cameras->path : "-");
    if (slash && *name != '/' && access(name, F_OK) != 0) {
        char *beside = xprintf("%.*s/%s", (int)(slash - cameras->path), cameras->path, name);
        if (access(beside, F_OK) == 0)
            return beside;
        free(beside);
    }
    return xprintf("%s", name);
}

static void read_named(struct mvs *mvs, const struct camera_list *cameras, int *views)
{
    for (int index = 0; index < (int)cameras->list.count; index++) {
        const char *path = find_picture(cameras, index);
        struct image_stream stream = stream_begin(&path, 1);
        add_view(mvs, cameras, index, stream_next(&stream));
        stream_close(&stream);
        free((void *)path);
        views[index] = index + 1;
    }
}

static void read_stream(struct mvs *mvs, const struct camera_list *cameras, const struct cli *cli,
                        int *views)
{
    bool by_name = true, numbered = true;
    for (size_t i = 0; i < cameras->list.count; i++)
        numbered &= cameras->list.items[i].frame >= 0;
    for (size_t i = 0; i < cameras->list.count && by_name; i++) {
        by_name = false;
        for (int file = 1; file < cli->operand_count && cameras->list.items[i].name && !by_name;
             file++)
            by_name = name_likeness(cli->operands[file], cameras->list.items[i].name) > 0;
    }
    struct image_stream stream = stream_begin(cli->operands + 1, cli->operand_count - 1);
    for (struct source *frame; (frame = stream_next(&stream));) {
        int index = camera_list_find(cameras, by_name ? stream.in->path : NULL, stream.frame);
        if (index < 0 && !by_name && !numbered)
            fail_at(cameras->path, 0, "ends after %zu cameras, but more frames follow",
                    cameras->list.count);
        if (index >= 0 && views[index])
            fail_at(stream.in->name, 0, "camera %d has an image already", index + 1);
        if (index >= 0) {
            add_view(mvs, cameras, index, frame);
            views[index] = (int)mvs->views.count;
        }
        frame_end();
    }
    for (size_t i = 0; i < cameras->list.count; i++)
        if (!views[i])
            fail_at(cameras->path, 0, "camera %zu has no image among the %ld given", i + 1,
                    stream.frame + 1);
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
    struct mvs mvs = { .settings = settings };
    int *views = xcalloc(cameras.list.count, sizeof *views); /* by camera, from 1 */
    if (cli.operand_count > 1)
        read_stream(&mvs, &cameras, &cli, views);
    else
        read_named(&mvs, &cameras, views);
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
    camera_list_free(&cameras);
    free(views);
    return STATUS_DONE;
}
