#include "cli/depth_options.h"
#include "flow/results.h"
#include "recon/scene_flow.h"
#include "recon/stereo.h"
#include "stream/stream_pairs.h"

static struct stereo_settings stereo = { .low = OPEN_DISPARITY, .high = OPEN_DISPARITY };
static const char *depth_path, *flow_path;
static bool in_world;
static double range = NAN;

static const struct cli_option options[] = {
    { 'p', "preset", "PRESET", "time against accuracy",
      CLI_CHOICE(&stereo.preset, flow_preset_names) },
    { 'd', "max-disparity", "N", "the largest to try (default found for each pair)",
      CLI_INTEGER(&stereo.high, 1, MAX_SIDE) },
    { 0, "depth", "FILE", "depth maps, instead of the right views", CLI_FILE(&depth_path) },
    { 0, "flow", "FILE", "with --depth: the flows between them, instead of pictures",
      CLI_FILE(&flow_path) },
    CLI_DEPTH_OPTIONS,
    { 0, "world", NULL, "give motion along the world's axes, not the camera's",
      CLI_FLAG(&in_world) },
    { 'r', "range", "LENGTH", "the motion that is drawn in full colour",
      CLI_REAL(&range, 1e-30, 1e30) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "sceneflow",
    .summary = "find scene flow, the 3D motion in stereo video or in depth maps and flow",
    .example = "imgcrop --region 150x120+6+0 video.ppm | sceneflow <(imgcrop --region 150x120+0+0 "
               "video.ppm) - -o motion%d.pfm",
    .operands = "[LEFT [RIGHT]]...",
    .options = options,
};

struct instant {
    struct moment moment;
    struct flow_frame picture; /* unless the flow is given */
};

static struct stream_pairs views;
static struct image_stream depths, companions; /* pictures, or flows */
static struct flow_settings settings = { .smoothness = 1 };

static void hold_map(struct instant *now, struct source *map, long frame)
{
    if (has_depth_camera()) {
        struct depth_view view = depth_view_for(&map->info, frame);
        now->moment.camera = view.camera;
        map = depth_of_map(map, &view);
    }
    now->moment.map = source_to_image(map);
}

static struct source *next_companion(const struct image_info *map)
{
    struct source *next = stream_next(&companions);
    if (!next)
        fail("the %s end before depth map %ld", flow_path ? "flows" : "pictures", depths.frame);
    if (next->info.width != map->width || next->info.height != map->height)
        fail_at(image_name(&next->info), 0, "is %dx%d, but the depth is %dx%d", next->info.width,
                next->info.height, map->width, map->height);
    if (flow_path && next->info.kind != KIND_FLOW) {
        cli_refuse_drawing(next);
        fail_at(image_name(&next->info), 0,
                "this is not flow: expected .flo, or .npy of two float channels");
    }
    return next;
}

static bool read_depth(struct instant *now, long frame)
{
    struct source *map = stream_next(&depths);
    if (!map)
        return false;
    cli_refuse_drawing(map);
    hold_map(now, map, frame);
    if (!flow_path)
        now->picture = prepare_flow_frame(next_companion(&map->info), &settings);
    return true;
}

static long matched_pairs;

static bool read_pair(struct instant *now, long frame)
{
    if (!stream_pairs_next(&views))
        return false;
    stream_pairs_check_sizes(&views);
    source_keep(views.frames[0]);
    struct disparity disparity = find_disparity(views.frames[0], views.frames[1], &stereo);
    matched_pairs += disparity.found;
    hold_map(now, plane_source(&disparity.values), frame);
    now->picture = prepare_flow_frame(views.frames[0], &settings);
    return true;
}

static void write_motion(struct sink *sink, const struct instant *then, const struct instant *now,
                         struct flow_workspace *workspace)
{
    const struct image_info *was = &then->moment.map.info, *is = &now->moment.map.info;
    if (was->width != is->width || was->height != is->height)
        fail("frame %ld is %dx%d, but the one before is %dx%d", sink->frame + 1, is->width,
             is->height, was->width, was->height);
    struct flow_result found = { 0 };
    if (!flow_path)
        found = estimate_flow(&then->picture, &now->picture, &settings, workspace);
    struct source *motion =
        scene_flow(&then->moment, &now->moment,
                   flow_path ? next_companion(is) : flow_image(&found, &then->picture),
                   !has_depth_camera() ? MOTION_IN_PIXELS
                   : in_world          ? MOTION_IN_WORLD
                                       : MOTION_IN_CAMERA);
    sink_image(sink, is_float_format(sink->format) ? motion : draw_scene_flow(motion, &range));
    frame_end();
    flow_field_free(&found.field);
    sink_end_frame(sink);
}

static void check_usage(const struct cli *cli)
{
    cli_only_with(&flow_path, depth_path, "with --depth");
    cli_only_with(&stereo.high, !depth_path, "to stereo pairs");
    cli_only_with(&stereo.preset, !flow_path, "without --flow");
    cli_only_with(&depth_options.unit, depth_path, "with --depth");
    cli_only_with(&in_world, has_depth_camera(), "with --camera or --fov");
    cli_only_with(&range, !is_float_format(cli->format), "to drawings, not to pfm or npy");
    if (flow_path && cli->operand_count)
        fail_usage("--flow takes the place of pictures; give one or the other");
    if (depth_path && !has_depth_camera())
        fail_usage("--depth needs the maps' --camera, or their --fov");
    depth_options_begin(!depth_path);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    check_usage(&cli);
    settings.preset = stereo.preset;
    settings.seed = cli.seed;
    struct sink sink = cli_sink(&cli);
    if (depth_path) {
        depths = stream_begin(&depth_path, 1);
        companions =
            flow_path ? stream_begin(&flow_path, 1) : stream_begin(cli.operands, cli.operand_count);
    } else {
        views = stream_pairs_begin(cli.operands, cli.operand_count);
    }
    struct flow_workspace workspace = { 0 };
    struct instant then = { 0 }, now = { 0 };
    long frames = 0;
    for (bool more = true; more; then = now, now = (struct instant){ 0 }) {
        more = (depth_path ? read_depth : read_pair)(&now, frames);
        frame_end();
        if (more && frames++ > 0)
            write_motion(&sink, &then, &now, &workspace);
        image_free(&then.moment.map);
        flow_frame_free(&then.picture);
    }
    flow_workspace_free(&workspace);
    if (frames < 2)
        fail("motion needs two %s or more, and there is one",
             depth_path ? "depth maps" : "stereo pairs");
    if (depth_path && stream_next(&companions))
        fail("there are more %s than %ld depth maps take", flow_path ? "flows" : "pictures",
             frames);
    report_unmatched_pairs(depth_path ? 0 : frames - matched_pairs, frames);
    depth_options_end(frames);
    sink_close(&sink);
    return STATUS_DONE;
}
