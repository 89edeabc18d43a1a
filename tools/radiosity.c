#include "trace/radiosity.h"
#include "cli/cli.h"

enum { ALL_BOUNCES = INT32_MAX };

static const char *map_path;
static int map_size, rays = 256, bounces = -1, frame;
static double patch_size, least_size, tolerance = 0.03, crease = 40;
static bool specular;

static const struct cli_option options[] = {
    { 'l', "light-map", "FILE",
      "write the light to this picture, and the scene as OBJ that uses it", CLI_FILE(&map_path) },
    { 0, "map-size", "N",
      "texels along the light map's side (default from 1024, to suit the scene)",
      CLI_INTEGER(&map_size, 16, 1 << 14) },
    { 0, "patch-size", "LENGTH", "the longest edge (default 1/32 of the scene's diagonal)",
      CLI_REAL(&patch_size, 1e-30, INFINITY) },
    { 0, "min-size", "LENGTH", "the shortest edge that refining makes (default 1/800 of it)",
      CLI_REAL(&least_size, 1e-30, INFINITY) },
    { 0, "tolerance", "SHARE", "split an edge where interpolating its light errs by more",
      CLI_LEVEL(&tolerance, 0.001, 1) },
    { 0, "rays", "N", "rays gathered at a vertex; more give less mottling",
      CLI_INTEGER(&rays, 16, 1 << 16) },
    { 0, "bounces", "N", "diffuse reflections to follow; 1 is direct light only (default all)",
      CLI_INTEGER(&bounces, 1, 1000) },
    { 0, "specular", NULL, "carry light by mirrors and through glass too", CLI_FLAG(&specular) },
    { 0, "frame", "N", "the moment of an animated scene", CLI_INTEGER(&frame, 0, INT32_MAX) },
    { 0, "crease", "DEGREES", "where a file has no normals, folds sharper than this stay sharp",
      CLI_REAL(&crease, 0, 90) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "radiosity",
    .summary = "bake a scene's diffuse light, as a lit mesh or a light map",
    .example = "radiosity --rays 32 --min-size 1 model.obj | objrender -o lit.png",
    .operands = "[SCENE|MESH]",
    .max_operands = 1,
    .writes = WRITES_MESHES | WRITES_TABLES,
    .options = options,
};

static void put_material(struct table_writer *table, const struct scene *scene, size_t index)
{
    const char *name = scene->materials.items[index].name;
    table_put_text(table, name && *name ? name : "default");
}

static void write_form_factors(struct sink *sink, const char *path, const struct scene *scene,
                               const struct radiosity *model)
{
    static const char *const columns[] = { "image", "from", "to", "area", "factor", NULL };
    struct table_writer *table = sink_table(sink, columns);
    double *factors = xcalloc(scene->materials.count, sizeof *factors);
    for (size_t from = 0; from < scene->materials.count; from++) {
        double area = radiosity_form_factors(model, (int)from, factors);
        for (size_t to = 0; to < scene->materials.count; to++) {
            if (!factors[to])
                continue;
            table_put_image(table, strcmp(path, "-") == 0 ? NULL : path, frame);
            put_material(table, scene, from);
            put_material(table, scene, to);
            table_put_real(table, area, 6);
            table_put_real(table, factors[to], 4);
        }
    }
    free(factors);
    sink_end_frame(sink);
    sink_close(sink);
}

static struct mesh write_light_map(struct sink *sink, const struct radiosity *model)
{
    struct image map;
    bool must_fit = sink->format != FORMAT_HDR && !is_float_format(sink->format);
    struct mesh mesh = radiosity_light_map(model, map_path, map_size, must_fit, &map);
    sink_image(sink, source_of_image(&map));
    frame_end();
    sink_end_frame(sink);
    sink_close(sink);
    image_free(&map);
    return mesh;
}

static void check_options(const struct cli *cli, bool wants_table)
{
    const void *for_light[] = { &map_path, &patch_size, &least_size, &tolerance,
                                &bounces,  &specular,   &crease };
    for (int i = 0; i < COUNT(for_light); i++)
        cli_only_with(for_light[i], !wants_table, "to meshes, not to the table of form factors");
    cli_only_with(&map_size, map_path, "with --light-map");
    enum mesh_format format = cli->mesh_format == MESH_FORMAT_DEFAULT
                                  ? mesh_format_by_suffix(cli->output)
                                  : cli->mesh_format;
    cli_only_with(&map_path, format == MESH_FORMAT_DEFAULT || format == MESH_FORMAT_OBJ,
                  "to OBJ output");
    if (format == MESH_FORMAT_STL || format == MESH_FORMAT_STL_TEXT)
        fail_usage("STL cannot hold light; write PLY or OBJ");
    enum format picture = map_path ? format_by_suffix(map_path) : FORMAT_HDR;
    if (picture == FORMAT_DEFAULT || is_table_format(picture) ||
        (map_path && strchr(map_path, '%')))
        fail_usage("--light-map takes the name of a picture, such as light.hdr or light.png");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool wants_table = is_table_format(cli.format);
    check_options(&cli, wants_table);
    struct sink side = { 0 };
    struct mesh_sink sink = { 0 };
    if (wants_table || map_path)
        side = wants_table ? cli_sink(&cli) : sink_open(map_path, FORMAT_DEFAULT);
    if (!wants_table)
        sink = mesh_sink_open(cli.output, cli.mesh_format);
    const char *path = cli.operand_count ? cli.operands[0] : "-";
    struct scene *scene = scene_load(
        path, &(struct scene_options){ .crease_angle = crease, .needs_textures = !wants_table });
    if (frame >= scene->frame_count)
        fail_usage("--frame %d is past the scene's last, %ld", frame, scene->frame_count - 1);
    struct radiosity *model = radiosity_new(
        scene, &(struct radiosity_settings){ frame, patch_size, least_size, tolerance, rays,
                                             bounces > 0 ? bounces : ALL_BOUNCES, specular,
                                             (uint64_t)cli.seed });
    if (wants_table) {
        write_form_factors(&side, path, scene, model);
    } else {
        radiosity_solve(model);
        struct mesh mesh = map_path ? write_light_map(&side, model) : radiosity_lit_mesh(model);
        mesh_sink_write(&sink, &mesh);
        mesh_free(&mesh);
    }
    radiosity_free(model);
    scene_free(scene);
    return STATUS_DONE;
}
