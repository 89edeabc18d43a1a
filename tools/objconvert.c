#include "base/text.h"
#include "cli/cli.h"
#include "geometry/mesh_edit.h"
#include "io/mesh_file.h"

enum part { NORMALS, UVS, COLORS, MATERIALS, FACES, PARTS };
static const char *const part_names[] = { "normals", "uvs", "colors", "materials", "faces", NULL };
static bool dropped[PARTS];

static void drop_parts(const char *list)
{
    char *names = xprintf("%s", list), *rest = names;
    for (const char *name; (name = strsep(&rest, ","));) {
        int part = name_index(part_names, name);
        if (part < 0)
            fail_usage("--drop takes normals, uvs, colors, materials or faces, not '%s'%s", name,
                       suggest_name(part_names, name));
        dropped[part] = true;
    }
    free(names);
}

static const struct cli_option options[] = {
    { 0, "drop", "PARTS", "leave out normals, uvs, colors, materials or faces, between commas",
      CLI_CALL(drop_parts) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "objconvert",
    .summary = "convert meshes, glTF included, to PLY, OBJ or STL, and join several into one",
    .example = "objconvert model.obj --drop materials -o model.stl",
    .operands = "[MESH]...",
    .writes = WRITES_MESHES,
    .options = options,
};

static void drop(struct mesh *mesh)
{
    for (int a = 0; a < MESH_ATTRIBUTES; a++)
        if (dropped[a ? UVS : NORMALS])
            attribute_free(mesh_attribute(mesh, a));
    if (dropped[COLORS]) {
        free(mesh->colors);
        mesh->colors = NULL;
        mesh->materials[0].unlit = false;
    }
    if (dropped[MATERIALS]) {
        free(mesh->material_of);
        mesh->material_of = NULL;
    }
    if (dropped[FACES])
        mesh_drop_faces(mesh);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    struct mesh_sink sink = mesh_sink_open(cli.output, cli.mesh_format);
    int count = MAX(cli.operand_count, 1);
    struct mesh *parts = xcalloc(count, sizeof *parts);
    for (int i = 0; i < count; i++) {
        parts[i] = mesh_read(cli.operand_count ? cli.operands[i] : "-");
        drop(&parts[i]);
    }
    struct mesh whole = mesh_merge(parts, count);
    mesh_sink_write(&sink, &whole);
    mesh_free(&whole);
    free(parts);
    return STATUS_DONE;
}
