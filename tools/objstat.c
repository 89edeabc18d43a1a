#include "cli/cli.h"
#include "io/mesh_file.h"

static const struct cli_option options[] = { { 0 } };

static const struct cli_tool tool = {
    .name = "objstat",
    .summary = "measure a mesh: counts, area, volume and bounds",
    .example = "objstat model.obj",
    .operands = "[MESH]...",
    .writes = WRITES_TABLES,
    .options = options,
};

static const char *const columns[] = { "image", "vertices",  "triangles", "area",  "volume",
                                       "min_x", "min_y",     "min_z",     "max_x", "max_y",
                                       "max_z", "materials", "textures",  NULL };

/* Floats hold 7 digits; the origin of a far mesh adds its own. */
static void put_corner(struct table_writer *table, const struct mesh *mesh, const float corner[3])
{
    for (int i = 0; i < 3; i++) {
        double extra = mesh->origin[i] ? log10(fabs(mesh->origin[i]) / mesh_size(mesh)) : 0;
        table_put_real(table, mesh->origin[i] + corner[i], 7 + (int)fmin(ceil(extra), 8));
    }
}

static void put_measures(struct table_writer *table, const struct mesh *mesh)
{
    double area, volume;
    int textures = 0;
    mesh_measure(mesh, &area, &volume);
    for (int i = 0; i < mesh->material_count; i++)
        textures += mesh->materials[i].maps[MAP_DIFFUSE].path != NULL;
    table_put_integer(table, (int64_t)mesh->vertex_count);
    table_put_integer(table, (int64_t)mesh->triangle_count);
    table_put_real(table, area, 7);
    table_put_real(table, volume, 7);
    put_corner(table, mesh, mesh->low);
    put_corner(table, mesh, mesh->high);
    table_put_integer(table, mesh->material_count - 1);
    table_put_integer(table, textures);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    struct sink sink = cli_sink(&cli);
    for (int i = 0; i < MAX(cli.operand_count, 1); i++) {
        const char *path = cli.operand_count ? cli.operands[i] : "-";
        struct mesh mesh = mesh_read(path);
        struct table_writer *table = sink_table(&sink, columns);
        table_put_image(table, strcmp(path, "-") == 0 ? NULL : path, i);
        put_measures(table, &mesh);
        sink_end_frame(&sink);
        mesh_free(&mesh);
    }
    sink_close(&sink);
    return STATUS_DONE;
}
