/* OBJ, PLY and STL. A second part of the input is the material library "input.mtl". */
#include "harness.h"

#include "io/mesh_file.h"

#include <math.h>

static void check_attribute(const struct mesh *mesh, const struct attribute *attribute, int width)
{
    for (size_t i = 0; i < attribute->count * width; i++)
        REQUIRE(isfinite(attribute->values[i]));
    REQUIRE(!attribute->count || attribute->corners || attribute->count == mesh->vertex_count);
    for (size_t i = 0; attribute->count && i < 3 * mesh->triangle_count; i++) {
        uint32_t index = attribute_corners(mesh, attribute, i / 3)[i % 3];
        REQUIRE(index < attribute->count || index == NO_INDEX);
    }
}

void fuzz_target(const char *bytes, size_t size)
{
    const char *path = fuzz_next_file("input.obj", &bytes, &size);
    fuzz_file("input.mtl", bytes, size);
    struct mesh_lines lines = { 0 };
    struct mesh mesh = mesh_read_input(input_open(path), &lines);
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        REQUIRE(isfinite(mesh.positions[i / 3][i % 3]));
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++)
        REQUIRE(mesh.triangles[i / 3][i % 3] < mesh.vertex_count);
    for (size_t i = 0; mesh.material_of && i < mesh.triangle_count; i++)
        REQUIRE(mesh.material_of[i] < (uint32_t)mesh.material_count);
    for (size_t i = 0; i < lines.ends.count; i++)
        REQUIRE(lines.ends.items[i] < mesh.vertex_count);
    if (mesh.colors)
        fuzz_touch(mesh.colors, mesh.vertex_count * sizeof *mesh.colors);
    check_attribute(&mesh, &mesh.normals, 3);
    for (int set = 0; set < MAX_UV_SETS; set++)
        check_attribute(&mesh, &mesh.uv_sets[set], 2);
    if (mesh.triangle_count)
        mesh_complete_normals(&mesh, 30);
    free(lines.ends.items);
    mesh_free(&mesh);
}
