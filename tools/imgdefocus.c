#include "base/path.h"
#include "cli/data_output.h"
#include "cli/lists.h"
#include "cli/side_output.h"
#include "io/camera_json.h"
#include "recon/defocus.h"

static double focus[MAX_STACK_FRAMES], aperture = NAN, fov = NAN;
static int focus_count;
static const char *camera_path, *sharp_path;
static bool is_aligned;
static struct data_output depth = DATA_OUTPUT("depth", SHOW_DEPTH),
                          error = DATA_OUTPUT("error", SHOW_MAGNITUDE);

static void set_focus(const char *text)
{
    if (!(focus_count = scan_numbers(text, focus, MAX_STACK_FRAMES)))
        fail_usage("--focus takes a distance for each frame, such as 0.5,0.8,2, not '%s'", text);
}

static void set_range(const char *text)
{
    false_color_set_range(&depth.look, text);
}

static const struct cli_option options[] = {
    { 0, "focus", "DEPTH,...", "what is sharp in each frame", CLI_CALL(set_focus) },
    { 0, "aperture", "WIDTH", "of the lens, in the same unit: focal length / f-number",
      CLI_REAL(&aperture, 1e-12, 1e12) },
    { 0, "fov", "DEGREES", "vertical field of view", CLI_REAL(&fov, 0.01, 170) },
    { 'c', "camera", "FILE", "instead of those three, a camera for each frame",
      CLI_FILE(&camera_path) },
    { 0, "aligned", NULL, "the frames are aligned already", CLI_FLAG(&is_aligned) },
    { 0, "sharp", "FILE", "also write the picture that is in focus everywhere",
      CLI_FILE(&sharp_path) },
    { 0, "error", "FILE", "also write how unsure each pixel is, in frames", CLI_FILE(&error.path) },
    { 0, "range", "NEAR,FAR", "the depths at the ends of the drawing's scale",
      CLI_CALL(set_range) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgdefocus",
    .summary = "find depth and an all-in-focus picture from a focus stack",
    .example = "imgsmooth photo.jpg | imgdefocus - photo.jpg --sharp sharp.png -o depth.png",
    .options = options,
};

/* Returns the blur gain for frames of this height. */
static double read_cameras(int height)
{
    struct camera_reader reader = camera_open(camera_path);
    reader.lens_only = true;
    double gain = NAN;
    for (struct camera camera; camera_next(&reader, &camera) && focus_count < MAX_STACK_FRAMES;) {
        if (!(camera.aperture > 0 && camera.focus > 0))
            fail_at(camera_path, reader.json.object_line,
                    "the camera needs an aperture and a focus");
        focus[focus_count++] = camera.focus;
        gain = camera.aperture * camera.K[1][1] * height / camera.height;
    }
    return gain;
}

static struct lens_settings settle_lens(const struct focal_stack *stack)
{
    int height = stack->frames.items->info.height;
    double gain =
        camera_path ? read_cameras(height) : aperture * height / 2 / tan(fov * M_PI / 360);
    if (focus_count && (size_t)focus_count != stack->frames.count)
        fail("there are %d focus settings for %zu frames", focus_count, stack->frames.count);
    for (int i = 1; i < focus_count; i++)
        if (!(MIN(focus[i], focus[i - 1]) > 0 &&
              (focus[i] - focus[i - 1]) * (focus[1] - focus[0]) > 0))
            fail("the focus must be positive, and rise or fall from each frame to the next");
    if (focus_count == 2 && isnan(gain))
        fail_usage("two frames give true depth only with --aperture and --fov");
    return (struct lens_settings){ focus_count ? focus : NULL, gain };
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&camera_path, !focus_count, "without --focus");
    cli_only_with(&aperture, focus_count && !isnan(fov), "with --focus and --fov");
    cli_only_with(&fov, !isnan(aperture), "with --aperture");
    if (!focus_count && !camera_path)
        depth.look =
            (struct false_color){ SHOW_SCALAR, COLORMAP_TURBO, depth.look.low, depth.look.high, 0 };
    data_output_open_main(&depth, &cli);
    data_output_open(&error);
    struct sink sharp = side_output_open("sharp", sharp_path, FORMAT_DEFAULT);

    struct focal_stack stack = { 0 };
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    for (struct source *frame; (frame = stream_next(&stream)); frame_end())
        focal_stack_add(&stack, frame);
    if (stack.frames.count < 2)
        fail_at(input_name(cli.operand_count ? cli.operands[0] : "-"), 0,
                "depth needs two frames or more");
    struct lens_settings lens = settle_lens(&stack);
    if (!is_aligned)
        focal_stack_align(&stack);
    struct defocus found = depth_from_defocus(&stack, lens, error.path);
    data_output_put(&depth, &found.depth);
    data_output_put(&error, &found.error);
    if (sharp_path)
        sink_image(&sharp, focal_stack_merge(&stack, source_of_image(&found.places)));
    frame_end();
    side_output_end_frame(&sharp);
    side_output_close(&sharp);
    data_output_close(&error);
    data_output_close(&depth);
    defocus_free(&found);
    focal_stack_free(&stack);
    return STATUS_DONE;
}
