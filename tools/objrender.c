#include "cli/cli.h"
#include "color/srgb.h"
#include "io/camera_json.h"
#include "raster/render.h"
#include "scene/framing.h"

static struct size size = { 800, 600 };
static const char *camera_path, *camera_out_path;
static double view_angles[2] = { 35, 20 }, fov = 30, crease = 40;
static double background[4] = { 0.16, 0.17, 0.2, 1 };
static int up = UP_BY_FORMAT, depth = -1, samples = 4;
static double point_size;
static bool unlit;

static const struct cli_option options[] = {
    { 's', "size", "WxH", "the picture's size; with --camera, rescales each camera",
      CLI_SIZE(&size, MAX_RENDER_SIDE) },
    { 'c', "camera", "FILE", "render a frame for each camera in FILE", CLI_FILE(&camera_path) },
    { 0, "save-camera", "FILE", "also write the cameras that were used",
      CLI_FILE(&camera_out_path) },
    { 0, "view", "AZ,EL", "degrees round from the front, and above the horizon",
      CLI_VECTOR(view_angles) },
    { 0, "fov", "DEGREES", "vertical field of view", CLI_REAL(&fov, 0.1, 170) },
    { 0, "up", "AXIS", "which way is up (z for STL, else y)", CLI_CHOICE(&up, up_axis_names) },
    { 0, "samples", "N", "samples in a pixel; 1 turns anti-aliasing off",
      CLI_INTEGER(&samples, 1, MAX_RENDER_SAMPLES) },
    { 'b', "background", "COLOR", "an sRGB colour, or 'none' for an alpha channel",
      CLI_COLOR(background) },
    { 'd', "depth", "BITS",
      "sRGB integers, or linear light (default 8, or float for a float format)",
      CLI_CHOICE(&depth, depth_names) },
    { 0, "crease", "DEGREES", "where the file has no normals, folds sharper than this stay sharp",
      CLI_REAL(&crease, 0, 90) },
    { 0, "point-size", "PIXELS", "width of a cloud's points (default: about their spacing)",
      CLI_REAL(&point_size, 1, 256) },
    { 0, "unlit", NULL, "show surface colours without lighting", CLI_FLAG(&unlit) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "objrender",
    .summary = "render a mesh or point cloud",
    .example = "objrender --size 512x512 model.obj -o model.png",
    .operands = "[MESH]...",
    .options = options,
};

struct outputs {
    struct sink pictures, cameras;
};

static struct render_settings settings_for(enum format format)
{
    bool wants_floats = is_float_format(format) || format == FORMAT_HDR;
    struct render_settings settings = { .samples = samples,
                                        .point_size = point_size,
                                        .unlit = unlit };
    settings.depth = depth >= 0 ? depth_values[depth] : wants_floats ? DEPTH_FLOAT : UINT8_MAX;
    for (int c = 0; c < 4; c++)
        settings.background[c] =
            c < 3 ? srgb_decode((float)fmax(background[c], 0)) : (float)CLAMP(background[c], 0, 1);
    return settings;
}

static void render_view(struct renderer *renderer, const struct camera *camera,
                        struct outputs *outputs)
{
    struct lighting lighting = studio_lighting(camera);
    struct source *picture = render_frame(renderer, camera, &lighting);
    if (!renderer_saw_anything(renderer))
        WARN_ONCE("frame %ld: the camera does not see the mesh; cameras look along +z",
                  outputs->pictures.frame);
    sink_image(&outputs->pictures, picture);
    frame_end();
    sink_end_frame(&outputs->pictures);
    if (camera_out_path) {
        camera_write(sink_output(&outputs->cameras), camera);
        sink_end_frame(&outputs->cameras);
    }
}

static void render_cameras(struct renderer *renderer, struct outputs *outputs)
{
    struct camera_reader reader = camera_open(camera_path);
    for (struct camera camera; camera_next(&reader, &camera);) {
        if (camera_distorts(&camera))
            fail_at(
                reader.json.in->name, reader.json.object_line,
                "lens distortion cannot be rasterised; remove \"dist\" for the undistorted view");
        if (cli_given(&size))
            camera_resize(&camera, size.width, size.height);
        render_view(renderer, &camera, outputs);
    }
}

static void render_mesh(const char *path, bool alone, struct outputs *outputs)
{
    struct render_settings settings = settings_for(outputs->pictures.format);
    struct model model = model_load(path, crease);
    cli_only_with(&point_size, !alone || !model.mesh.triangle_count, "to point clouds");
    cli_only_with(&crease, !alone || model.mesh.triangle_count, "to meshes with faces");
    struct renderer *renderer = renderer_new(&model, &settings);
    if (camera_path) {
        render_cameras(renderer, outputs);
    } else {
        if (model.mesh.triangle_count && !mesh_has_area(&model.mesh))
            fail_no_answer("%s: the mesh has no surface to show: its faces have no area", path);
        struct camera camera = camera_with_fov(size.width, size.height, fov);
        frame_mesh(&camera, &model.mesh, (struct view){ up, view_angles[0], view_angles[1] });
        render_view(renderer, &camera, outputs);
    }
    renderer_free(renderer);
    model_free(&model);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(view_angles, !camera_path, "without --camera");
    cli_only_with(&fov, !camera_path, "without --camera");
    cli_only_with(&up, !camera_path, "without --camera");
    cli_only_with(&camera_path, cli.operand_count <= 1, "to one mesh");
    cli_check_depth(&cli, depth);
    struct outputs outputs = { .pictures = cli_sink(&cli) };
    if (camera_out_path)
        outputs.cameras = sink_open(camera_out_path, FORMAT_JSON);
    for (int i = 0; i < MAX(cli.operand_count, 1); i++)
        render_mesh(cli.operand_count ? cli.operands[i] : "-", cli.operand_count <= 1, &outputs);
    sink_close(&outputs.cameras);
    sink_close(&outputs.pictures);
    return STATUS_DONE;
}
