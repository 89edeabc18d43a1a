#include "cli/relief_output.h"
#include "cli/solver_options.h"
#include "recon/normal_map.h"
#include "recon/photometric.h"
#include "recon/shape_from_shading.h"
#include "stream/companion.h"

enum method { SHADING, PHOTOMETRIC, INTEGRATE };
static const char *const method_names[] = { "shading", "photometric", "integrate", NULL };

static int method = -1;
static struct companion mask;
static const char *lights_path, *lights_out_path;
static struct shading_settings settings = { { { NAN, NAN, NAN } }, NAN, NAN, 1 };
static bool stored;
static struct data_output depth = DATA_OUTPUT("depth", SHOW_DEPTH),
                          normals = DATA_OUTPUT("normals", SHOW_NORMAL),
                          albedo = LIGHT_OUTPUT("reflectance");
static struct sink lights_out;

static void set_range(const char *text)
{
    false_color_set_range(&depth.look, text);
}

static const struct cli_option options[] = {
    { 'm', "method", "METHOD",
      "what the frames are (default photometric with --lights, or shading)",
      CLI_CHOICE(&method, method_names) },
    { 0, "mask", "FILE", "white where the object is", CLI_FILE(&mask.path) },
    { 'l', "light", "X,Y,Z", "the direction towards the light (default: estimated)",
      CLI_VECTOR(settings.light.to) },
    { 0, "lights", "FILE", "the same for each picture, as a table", CLI_FILE(&lights_path) },
    { 0, "albedo", "LEVEL", "the light from a surface that faces the light (default: estimated)",
      CLI_LEVEL(&settings.albedo, 1e-9, 1e9) },
    { 0, "ambient", "LEVEL", "the light from a surface in shadow (default: estimated)",
      CLI_LEVEL(&settings.ambient, 0, 1e9) },
    { 0, "smoothness", "WEIGHT", "raise it for a noisy picture",
      CLI_REAL(&settings.smoothness, 0.01, 1000) },
    { 0, "stored", NULL, "8-bit samples are linear light, not sRGB", CLI_FLAG(&stored) },
    { 0, "normals", "FILE", "also write the normals", CLI_FILE(&normals.path) },
    { 0, "reflectance", "FILE", "also write each pixel's albedo", CLI_FILE(&albedo.path) },
    { 0, "save-lights", "FILE", "also write a table of the lights", CLI_FILE(&lights_out_path) },
    { 0, "range", "NEAR,FAR", "the depths at the ends of the drawing's scale",
      CLI_CALL(set_range) },
    CLI_SOLVER_OPTIONS,
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgsfs",
    .summary = "find depth by shape from shading or photometric stereo, or from normals",
    .example = "imgsfs photo.jpg --normals normals.png -o depth.pfm",
    .options = options,
};

static void write_shape(struct relief *relief, const struct lit_view *view)
{
    write_relief(relief, view, cli_solver(depth.sink.frame), &depth, &normals);
}

static void write_lights(const struct light_vector *lights, size_t count, long first_frame)
{
    for (size_t i = 0; i < count && lights_out_path; i++) {
        struct table_writer *table = sink_table(&lights_out, light_columns);
        table_put_image(table, NULL, first_frame + (long)i);
        put_light(table, lights[i]);
    }
    if (lights_out_path)
        sink_end_frame(&lights_out);
}

static void shape_of_each(struct image_stream *stream)
{
    for (struct source *frame; (frame = companion_lead(&mask, stream)); frame_end()) {
        bool coded = frame->info.type != SAMPLE_FLOAT;
        if (method == SHADING)
            cli_refuse_drawing(frame);
        struct lit_view view = lit_view_load(frame, companion_frame(&mask, NULL),
                                             stored || method == INTEGRATE, method == SHADING);
        if (method == INTEGRATE) {
            struct image given = normals_of_map(&view, coded);
            write_shape(relief_of_normals(&given), &view);
        } else {
            struct shading_settings found = settings;
            write_shape(shape_from_shading(&view, &found), &view);
            write_lights(&found.light, 1, stream->frame);
        }
        lit_view_free(&view);
    }
}

static void shape_of_all(struct image_stream *stream)
{
    light_list lights = lights_path ? light_table_read(lights_path) : (light_list){ 0 };
    struct photometric job = { 0 };
    for (struct source *frame; (frame = companion_lead(&mask, stream)); frame_end())
        photometric_add(&job,
                        lit_view_load(frame, companion_frame(&mask, NULL), stored, !lights_path));
    if (lights_path && lights.count != (size_t)job.count)
        fail_at(lights_path, 0, "there are %zu lights for %d pictures", lights.count, job.count);
    if (job.count < 3)
        fail("photometric stereo needs at least 3 pictures, not %d", job.count);
    job.lights = lights_path ? lights.items : xcalloc(job.count, sizeof *job.lights);
    if (!lights_path)
        photometric_find_lights(&job);
    photometric_solve(&job);
    photometric_drop_pictures(&job);
    write_shape(relief_of_normals(&job.normals), job.views);
    data_output_put(&albedo, &job.albedo);
    write_lights(job.lights, job.count, 0);
    frame_end();
    photometric_free(&job);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    method = method >= 0 ? method : lights_path ? PHOTOMETRIC : SHADING;
    const void *of_shading[] = { settings.light.to, &settings.albedo, &settings.ambient,
                                 &settings.smoothness };
    for (int i = 0; i < COUNT(of_shading); i++)
        cli_only_with(of_shading[i], method == SHADING, "to --method shading");
    cli_only_with(&lights_path, method == PHOTOMETRIC, "to --method photometric");
    cli_only_with(&albedo.path, method == PHOTOMETRIC, "to --method photometric");
    cli_only_with(&lights_out_path, method != INTEGRATE, "to pictures, not to normals");
    cli_only_with(&stored, method != INTEGRATE, "to pictures, not to normals");
    if (!settings.light.to[0] && !settings.light.to[1] && !settings.light.to[2])
        fail_usage("--light needs a direction, and 0,0,0 has none");
    lights_from_user_axes(&settings.light, 1);
    cli_solver_begin(true, "");
    data_output_open_main(&depth, &cli);
    data_output_open(&normals);
    data_output_open(&albedo);
    if (lights_out_path)
        lights_out = table_sink_open(lights_out_path);
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    (method == PHOTOMETRIC ? shape_of_all : shape_of_each)(&stream);
    cli_solver_end();
    sink_close(&lights_out);
    data_output_close(&albedo);
    data_output_close(&normals);
    data_output_close(&depth);
    return STATUS_DONE;
}
