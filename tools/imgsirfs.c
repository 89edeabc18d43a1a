#include "cli/relief_output.h"
#include "recon/sirfs.h"
#include "stream/companion.h"

static struct companion mask;
static const char *light_path;
static bool stored;
static struct data_output depth = DATA_OUTPUT("depth", SHOW_DEPTH),
                          normals = DATA_OUTPUT("normals", SHOW_NORMAL),
                          reflectance = LIGHT_OUTPUT("reflectance"),
                          shading = LIGHT_OUTPUT("shading");

static void set_range(const char *text)
{
    false_color_set_range(&depth.look, text);
}

static const struct cli_option options[] = {
    { 0, "mask", "FILE", "white where the object is", CLI_FILE(&mask.path) },
    { 0, "stored", NULL, "8-bit samples are linear light, not sRGB", CLI_FLAG(&stored) },
    { 0, "normals", "FILE", "also write the normals", CLI_FILE(&normals.path) },
    { 0, "reflectance", "FILE", "also write the paint without its shading",
      CLI_FILE(&reflectance.path) },
    { 0, "shading", "FILE", "also write the shading without the paint", CLI_FILE(&shading.path) },
    { 0, "save-light", "FILE", "also write the light's nine terms as a table",
      CLI_FILE(&light_path) },
    { 0, "range", "NEAR,FAR", "the depths at the ends of the drawing's scale",
      CLI_CALL(set_range) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgsirfs",
    .summary = "split one photo into intrinsic images: shape, illumination and reflectance",
    .example = "imgsirfs photo.jpg --reflectance paint.png --shading shading.png -o depth.pfm",
    .options = options,
};

/* In camera axes, where z is the opposite of the map's third part. */
static void put_light(struct sink *sink, struct image_stream *stream,
                      const struct reflectance_map *light)
{
    static const char *const columns[] = { "image", "constant", "x",     "y",  "z", "xy",
                                           "xz",    "yz",       "xx_yy", "zz", NULL };
    static const float signs[] = SHADING_BASIS(1.0F, 1.0F, 1.0F, -1.0F);
    struct table_writer *table = sink_table(sink, columns);
    cli_put_image(table, stream);
    for (int k = 0; k < SHADING_TERMS; k++)
        table_put_real(table, signs[k] < 0 ? -light->terms[k] : light->terms[k], 5);
    sink_end_frame(sink);
}

static void explain(const struct lit_view *view, struct sink *lights, struct image_stream *stream)
{
    struct sirfs_result found = sirfs(view);
    write_relief(found.relief, view, (struct solver){ 0 }, &depth, &normals);
    data_output_put(&reflectance, &found.reflectance);
    data_output_put(&shading, &found.shading);
    frame_end();
    if (light_path)
        put_light(lights, stream, &found.light);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    struct data_output *sides[] = { &normals, &reflectance, &shading };
    data_output_open_main(&depth, &cli);
    for (int i = 0; i < COUNT(sides); i++)
        data_output_open(sides[i]);
    struct sink lights = light_path ? table_sink_open(light_path) : (struct sink){ 0 };
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    for (struct source *frame; (frame = companion_lead(&mask, &stream));) {
        cli_refuse_drawing(frame);
        struct lit_view view = lit_view_load(frame, companion_frame(&mask, NULL), stored, true);
        explain(&view, &lights, &stream);
        lit_view_free(&view);
    }
    sink_close(&lights);
    for (int i = 0; i < COUNT(sides); i++)
        data_output_close(sides[i]);
    data_output_close(&depth);
    return STATUS_DONE;
}
