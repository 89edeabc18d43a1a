#include "cli/data_output.h"
#include "recon/shape_from_texture.h"
#include "stream/frame_geometry.h"

enum surface { PLANE, CURVED };
static const char *const surface_names[] = { "plane", "curved", NULL };

static int surface = PLANE;
static double fov = 40, texture_width = NAN;
static const char *texture_path;
static struct frame_geometry geometry;
static struct data_output depth = DATA_OUTPUT("depth", SHOW_DEPTH),
                          normals = DATA_OUTPUT("normals", SHOW_NORMAL);

static void set_range(const char *text)
{
    false_color_set_range(&depth.look, text);
}

static const struct cli_option options[] = {
    { 's', "surface", "SHAPE", "what the texture lies on", CLI_CHOICE(&surface, surface_names) },
    { 0, "fov", "DEGREES", "vertical field of view", CLI_REAL(&fov, 1, 150) },
    { 'c', "camera", "FILE", "instead of that, a camera, or one for each frame",
      CLI_FILE(&geometry.cameras.path) },
    { 't', "texture", "FILE", "a picture of the texture from the front", CLI_FILE(&texture_path) },
    { 0, "texture-width", "LENGTH", "how wide that is in the scene (default: its width in pixels)",
      CLI_REAL(&texture_width, 1e-12, 1e12) },
    { 0, "normals", "FILE", "also write the normals", CLI_FILE(&normals.path) },
    { 0, "range", "NEAR,FAR", "the depths at the ends of the drawing's scale",
      CLI_CALL(set_range) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgsft",
    .summary = "find a surface's slant, tilt and depth by shape from texture",
    .example = "imggen checker --size 320x240 | imgwarp --rotate 20 --edge mirror | imgsft -f tsv",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static struct spectra known;
static double depth_unit = 1;

static void put_plane(struct image_stream *stream, const struct texture_plane *plane)
{
    static const char *const columns[] = { "image", "x",  "y",     "slant", "tilt", "nx",
                                           "ny",    "nz", "depth", "score", NULL };
    struct table_writer *table = sink_table(&depth.sink, columns);
    if (isnan(plane->score))
        return;
    double values[] = { plane->x, plane->y, 0, 0 };
    slant_and_tilt(plane->normal, &values[2], &values[3]);
    cli_put_image(table, stream);
    for (int i = 0; i < COUNT(values); i++)
        table_put_fixed(table, values[i], 1);
    for (int c = 0; c < 3; c++)
        table_put_fixed(table, plane->normal[c], 4);
    table_put_real(table, plane->depth, 5);
    table_put_fixed(table, plane->score, 3);
}

static struct camera camera_for(const struct image_info *info, long frame)
{
    frame_geometry_next(&geometry);
    frame_geometry_check(&geometry, frame);
    const struct camera *given = frame_geometry_camera(&geometry, info->width, info->height);
    if (given && camera_distorts(given))
        fail_at(geometry.cameras.path, 0,
                "the lens distorts; apply imgwarp --undistort, and remove \"dist\"");
    return given ? *given : camera_with_fov(info->width, info->height, fov);
}

static void measure(struct image_stream *stream, struct source *frame)
{
    struct texture_view view = { .known = known.cells,
                                 .camera = camera_for(&frame->info, stream->frame),
                                 .name = image_name(&frame->info) };
    view.patches = measure_spectra(frame, surface == PLANE ? 8 : 32);
    frame_free();
    int columns = surface == PLANE ? 1 : view.patches.columns,
        rows = surface == PLANE ? 1 : view.patches.rows;
    struct texture_plane lone =
        surface == PLANE ? fit_texture_plane(&view) : (struct texture_plane){ 0 };
    struct texture_plane *planes = surface == PLANE ? &lone : fit_texture_patches(&view);
    bool lists = is_table_format(depth.sink.format);
    for (int i = 0; i < columns * rows; i++) {
        planes[i].depth *= depth_unit;
        if (lists)
            put_plane(stream, &planes[i]);
    }
    struct image depths, directions;
    if (!lists || normals.path)
        draw_texture_planes(&depths, &directions, &view.camera, planes, columns, rows);
    if (lists)
        sink_end_frame(&depth.sink);
    else
        data_output_put(&depth, &depths);
    data_output_put(&normals, &directions);
    if (planes != &lone)
        free(planes);
    free(view.patches.cells);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&fov, !geometry.cameras.path, "without --camera");
    cli_only_with(&texture_width, texture_path, "to --texture");
    data_output_open_main(&depth, &cli);
    data_output_open(&normals);
    if (texture_path) {
        struct image texture = image_load(texture_path);
        known = measure_spectra(source_of_image(&texture), 1);
        depth_unit = isnan(texture_width) ? 1 : texture_width / texture.info.width;
        frame_free();
        image_free(&texture);
    }
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    for (struct source *frame; (frame = stream_next(&stream)); frame_end())
        measure(&stream, frame);
    if (frame_geometry_next(&geometry))
        frame_geometry_check(&geometry, stream.frame);
    data_output_close(&normals);
    data_output_close(&depth);
    free(known.cells);
    return STATUS_DONE;
}
