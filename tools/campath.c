#include "cli/camera_plan.h"
#include "cli/lists.h"
#include "scene/framing.h"

static const char *const sides[] = { "both", "left", "right", NULL };
static const char *const interpolations[] = { "spline", "linear", NULL };

static struct camera_plan plan = { .size = { 800, 600 },
                                   .up_axis = UP_BY_FORMAT,
                                   .fov = 30,
                                   .view = { 35, 20 },
                                   .arc = 360,
                                   .converge = NAN };

static void add_point(struct camera_keys *keys, const char *name, const char *text)
{
    double place[3];
    if (scan_numbers(text, place, 3) != 3)
        fail_usage("--%s takes X,Y,Z, not '%s'", name, text);
    add_key_at(keys, place);
}

static void add_eye(const char *text)
{
    add_point(&plan.eyes, "eye", text);
}

static void add_target(const char *text)
{
    add_point(&plan.targets, "target", text);
}

static const struct cli_option options[] = {
    { 0, "orbit", "N", "N cameras on a circle, looking at its axis",
      CLI_INTEGER(&plan.orbit, 1, 1 << 24) },
    { 'e', "eye", "X,Y,Z", "where the camera is; give several for a path", CLI_CALL(add_eye) },
    { 't', "target", "X,Y,Z", "what it looks at; one, or one for each eye (default the middle)",
      CLI_CALL(add_target) },
    { 'c', "camera", "FILE", "cameras to follow, or to make pairs of", CLI_FILE(&plan.keys_path) },
    { 'n', "frames", "N", "cameras along the path (default one for each key or key frame)",
      CLI_INTEGER(&plan.frames, 1, 1 << 24) },
    { 0, "interpolate", "KIND", "between keys", CLI_CHOICE(&plan.interpolation, interpolations) },
    { 0, "closed", NULL, "lead the path back to its start", CLI_FLAG(&plan.closed) },
    { 0, "view", "AZ,EL", "without --eye, degrees round from the front and above the horizon",
      CLI_VECTOR(plan.view) },
    { 0, "distance", "D", "from the target (default: to show the model, or the cube from -1 to 1)",
      CLI_REAL(&plan.distance, 1e-30, INFINITY) },
    { 0, "arc", "DEGREES", "of the orbit, anticlockwise from above",
      CLI_REAL(&plan.arc, -1e6, 1e6) },
    { 0, "up", "AXIS", "which way is up (z for STL, else y)",
      CLI_CHOICE(&plan.up_axis, up_axis_names) },
    { 's', "size", "WxH", "the pictures' size; with --camera, rescales each",
      CLI_SIZE(&plan.size, MAX_SIDE) },
    { 0, "fov", "DEGREES", "vertical field of view", CLI_REAL(&plan.fov, 0.1, 170) },
    { 0, "stereo", "BASELINE", "make each camera a rectified pair, this far apart",
      CLI_REAL(&plan.baseline, 1e-30, INFINITY) },
    { 0, "side", "WHICH", "of each pair to write; left comes first",
      CLI_CHOICE(&plan.side, sides) },
    { 0, "converge", "DEPTH", "where a pair has no disparity (default infinity)",
      CLI_REAL(&plan.converge, 1e-30, INFINITY) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "campath",
    .summary = "make cameras: turntable orbits, look-at views, interpolated paths and stereo pairs",
    .example = "campath --orbit 8 model.obj | objrender -c - model.obj | imgtile -o views.png",
    .operands = "[MESH|SCENE]",
    .max_operands = 1,
    .writes = WRITES_CAMERAS,
    .options = options,
};

static void check_options(const struct cli *cli)
{
    size_t eye_count = plan.eyes.list.count, target_count = plan.targets.list.count;
    bool is_path = plan.keys_path || MAX(eye_count, target_count) > 1;
    if (plan.keys_path && (eye_count || target_count || cli->operand_count))
        fail_usage("--camera says where the cameras are; leave out --eye, --target and the model");
    if (eye_count > 1 && target_count > 1 && eye_count != target_count)
        fail_usage("give one --target, or one for each --eye");
    if (!plan.orbit && !is_path && !eye_count && !cli->operand_count && !cli_given(plan.view) &&
        !plan.distance && !plan.baseline)
        fail_usage("say where the cameras go, with --orbit, --eye, --view or --camera; see --help");
    cli_only_with(&plan.orbit, !is_path, "without --camera, and to one --eye and --target");
    cli_only_with(&plan.arc, plan.orbit, "with --orbit");
    cli_only_with(&plan.frames, is_path, "to a path: several --eye or --target, or --camera");
    cli_only_with(&plan.interpolation, is_path && (plan.frames || plan.keys_path),
                  "to a path with --frames, or to --camera");
    cli_only_with(&plan.closed, is_path && plan.frames, "to a path with --frames");
    cli_only_with(plan.view, !plan.keys_path && !eye_count, "without --eye and --camera");
    cli_only_with(&plan.distance, !plan.keys_path && !eye_count, "without --eye and --camera");
    cli_only_with(&plan.fov, !plan.keys_path, "without --camera");
    cli_only_with(&plan.up_axis, !plan.keys_path, "without --camera");
    cli_only_with(&plan.side, plan.baseline > 0, "with --stereo");
    cli_only_with(&plan.converge, plan.baseline > 0, "with --stereo");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    check_options(&cli);
    plan.resizes = cli_given(&plan.size);
    plan.interpolates = plan.frames || cli_given(&plan.interpolation);
    struct sink sink = sink_open(cli.output, FORMAT_JSON);
    if (plan.keys_path)
        follow_cameras(&plan, &sink);
    else
        look_at_targets(&plan, &sink, cli.operand_count ? cli.operands[0] : NULL);
    sink_close(&sink);
    return STATUS_DONE;
}
