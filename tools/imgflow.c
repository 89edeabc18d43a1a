#include "cli/side_output.h"
#include "cli/solver_options.h"
#include "color/convert.h"
#include "draw/false_color.h"
#include "flow/results.h"

static struct flow_settings settings = { .smoothness = 1, .radius = 7 };
static const char *from_path, *backward_path, *occlusion_path, *confidence_path;
static double range = NAN;

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "the model", CLI_CHOICE(&settings.method, flow_method_names) },
    { 'p', "preset", "PRESET", "time against accuracy",
      CLI_CHOICE(&settings.preset, flow_preset_names) },
    { 0, "from", "IMAGE", "find the flow from this file's first image to every frame",
      CLI_FILE(&from_path) },
    { 'b', "backward", "FILE", "also write the flow from the second frame to the first",
      CLI_FILE(&backward_path) },
    { 0, "occlusion", "FILE", "also write a mask of what the second frame does not show",
      CLI_FILE(&occlusion_path) },
    { 0, "confidence", "FILE",
      "also write how well each pixel's window fixes its flow, from 0 to 1",
      CLI_FILE(&confidence_path) },
    { 'r', "range", "PIXELS", "the speed that is drawn in full colour",
      CLI_REAL(&range, 1e-6, 1e9) },
    { 's', "smoothness", "FACTOR", "more gives smoother flow, and suits noisy frames",
      CLI_REAL(&settings.smoothness, 1e-3, 1e3) },
    { 0, "window", "SHAPE", "for lucas-kanade and the confidence",
      CLI_CHOICE(&settings.window, flow_window_names) },
    { 0, "radius", "PIXELS", "of that window; a Gaussian's sigma is half of it",
      CLI_INTEGER(&settings.radius, 1, 200) },
    { 0, "levels", "N", "the most pyramid levels (default all)",
      CLI_INTEGER(&settings.levels, 1, MAX_PYRAMID_LEVELS) },
    { 0, "warps", "N", "linearisations in each stage (default by preset)",
      CLI_INTEGER(&settings.warps, 1, 1000) },
    { 0, "iterations", "N", "of the solver for each warp (default by preset)",
      CLI_INTEGER(&settings.iterations, 1, 1000000) },
    CLI_SOLVER_OPTIONS,
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgflow",
    .summary = "find motion in a video, as dense optical flow between successive frames",
    .example = "imgflow video.ppm -o flow%d.flo",
    .options = options,
};

static struct sink flows, backward_flows, occlusions, confidences;
static struct false_color look = FALSE_COLOR(SHOW_FLOW);
static struct flow_workspace workspace;

static void write_flow(struct sink *sink, const struct flow_result *flow,
                       const struct flow_frame *first)
{
    struct source *data = flow_image(flow, first);
    sink_image(sink, is_float_format(sink->format) ? data : false_color(&look, data, "flow"));
}

static void process(const struct flow_frame *first, const struct flow_frame *second)
{
    settings.solver = cli_solver(flows.frame);
    struct flow_result forward = estimate_flow(first, second, &settings, &workspace), back = { 0 };
    write_flow(&flows, &forward, first);
    if (backward_path || occlusion_path)
        back = estimate_flow(second, first, &settings, &workspace);
    if (backward_path)
        write_flow(&backward_flows, &back, second);
    if (occlusion_path)
        sink_image(&occlusions, occlusion_mask(flow_at_full_size(&forward, first),
                                               flow_at_full_size(&back, second)));
    if (confidence_path) {
        struct source *levels =
            flow_confidence(flow_at_full_size(&forward, first), first, second, &settings);
        sink_image(&confidences,
                   is_float_format(confidences.format) ? levels : convert_depth(levels, UINT8_MAX));
    }
    frame_end();
    flow_field_free(&forward.field);
    flow_field_free(&back.field);
    sink_end_frame(&flows);
    side_output_end_frame(&backward_flows);
    side_output_end_frame(&occlusions);
    side_output_end_frame(&confidences);
}

static struct flow_frame load_first(struct image_stream *stream)
{
    struct flow_frame frame = prepare_flow_frame(stream_next(stream), &settings);
    frame_end();
    return frame;
}

static void process_stream(const struct cli *cli)
{
    struct image_stream stream = stream_begin(cli->operands, cli->operand_count);
    struct image_stream reference = stream_begin(&from_path, 1);
    struct flow_frame first = load_first(from_path ? &reference : &stream);
    stream_close(&reference);
    for (struct source *picture; (picture = stream_next(&stream));) {
        const struct image_info *info = &picture->info;
        const struct padded_plane *before = first.pyramids->levels;
        if (info->width != before->width || info->height != before->height)
            fail_at(image_name(info), 0, "frame %ld is %dx%d, but %s is %dx%d; flow needs one size",
                    stream.frame, info->width, info->height,
                    from_path ? from_path : "the one before", before->width, before->height);
        struct flow_frame second = prepare_flow_frame(picture, &settings);
        process(&first, &second);
        flow_frame_free(from_path ? &second : &first);
        first = from_path ? first : second;
    }
    flow_frame_free(&first);
    flow_workspace_free(&workspace);
    if (!from_path && stream.frame < 1)
        fail("flow needs two frames or more, and there is one");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool is_local = settings.method == FLOW_LUCAS_KANADE;
    static const char *const global = "to brox and horn-schunck";
    static const char *const windowed = "to lucas-kanade and --confidence";
    cli_only_with(&settings.smoothness, !is_local, global);
    cli_only_with(&settings.iterations, !is_local, global);
    cli_only_with(&settings.window, is_local || confidence_path, windowed);
    cli_only_with(&settings.radius, is_local || confidence_path, windowed);
    cli_solver_begin(!is_local, global);
    settings.seed = cli.seed;
    settings.wants_confidence = confidence_path;
    look.high = range;
    flows = cli_sink(&cli);
    backward_flows = side_output_open("backward", backward_path, flows.format);
    occlusions = side_output_open("occlusion", occlusion_path, FORMAT_DEFAULT);
    confidences = side_output_open("confidence", confidence_path, FORMAT_DEFAULT);
    cli_only_with(&range,
                  !is_float_format(flows.format) ||
                      (backward_path && !is_float_format(backward_flows.format)),
                  "to drawings, not to flo or npy");
    if (flows.format == FORMAT_PFM || backward_flows.format == FORMAT_PFM)
        fail_usage("pfm cannot hold flow's two channels; use flo or npy");
    process_stream(&cli);
    cli_solver_end();
    sink_close(&flows);
    side_output_close(&backward_flows);
    side_output_close(&occlusions);
    side_output_close(&confidences);
    return STATUS_DONE;
}
