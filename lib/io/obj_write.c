/* Wavefront OBJ. What the format lacks goes in comments that other programs pass over. */
#include "base/memory.h"
#include "geometry/mesh_edit.h"
#include "io/mesh_writers.h"

struct lines {
    const struct mesh *mesh;
    int attribute;
    char **material_names;
};

static char *end_line(char *at)
{
    *at = '\n';
    return at + 1;
}

static char *put_vertex(char *at, const void *context, size_t v)
{
    const struct mesh *mesh = ((const struct lines *)context)->mesh;
    *at++ = 'v';
    at = put_position(at, mesh, v);
    return end_line(mesh->colors ? put_reals(at, mesh->colors[v], 3) : at);
}

static char *put_value(char *at, const void *context, size_t index)
{
    const struct lines *lines = context;
    int width = attribute_width(lines->attribute);
    at = mempcpy(at, lines->attribute ? "vt" : "vn", 2);
    return end_line(put_reals(
        at, mesh_attribute(lines->mesh, lines->attribute)->values + index * width, width));
}

/* Zeros unless all three corners have a value, since a face's corners must be alike. */
static void find_indices(const struct mesh *mesh, const struct attribute *attribute, size_t t,
                         uint32_t indices[3])
{
    for (int i = 0; i < 3; i++)
        indices[i] = attribute->count ? attribute_corners(mesh, attribute, t)[i] + 1 : 0;
    if (!indices[0] || !indices[1] || !indices[2])
        indices[0] = indices[1] = indices[2] = 0;
}

static char *put_part(char *at, uint32_t index)
{
    char *end = index ? put_integer(at, index) : at + 1;
    *at = '/';
    return end;
}

static char *put_face(char *at, const void *context, size_t t)
{
    const struct lines *lines = context;
    const struct mesh *mesh = lines->mesh;
    if (lines->material_names && mesh->material_of[t] != (t ? mesh->material_of[t - 1] : 0))
        at = end_line(stpcpy(stpcpy(at, "usemtl "), lines->material_names[mesh->material_of[t]]));
    uint32_t uvs[3], normals[3];
    find_indices(mesh, &mesh->uvs, t, uvs);
    find_indices(mesh, &mesh->normals, t, normals);
    *at++ = 'f';
    for (int i = 0; i < 3; i++) {
        at = put_integer(at, mesh->triangles[t][i] + 1);
        at = uvs[i] || normals[i] ? put_part(at, uvs[i]) : at;
        at = normals[i] ? put_part(at, normals[i]) : at;
    }
    return end_line(at);
}

static char *put_further_uvs(char *at, const void *context, size_t t)
{
    const struct lines *lines = context;
    at = put_integer(stpcpy(at, "#lightpipe uv"), lines->attribute - 1);
    for (int i = 0; i < 3; i++)
        at = put_reals(at, attribute_at(lines->mesh, lines->attribute, t, i), 2);
    return end_line(at);
}

void obj_write(struct output *out, const struct mesh *mesh)
{
    const size_t longest = (size_t)10 * LONGEST_NUMBER;
    struct lines lines = { .mesh = mesh };
    size_t longest_name = 0;
    if (mesh->materials[0].unlit)
        output_printf(out, "#lightpipe unlit\n");
    if (mesh_uses_materials(mesh))
        lines.material_names = mtl_write(out, mesh);
    for (int m = 0; lines.material_names && m < mesh->material_count; m++)
        longest_name = MAX(longest_name, strlen(lines.material_names[m]));
    write_records(out, mesh->vertex_count, longest, put_vertex, &lines);
    for (lines.attribute = 1; lines.attribute >= 0; lines.attribute--)
        write_records(out, mesh_attribute(mesh, lines.attribute)->count, longest, put_value,
                      &lines);
    write_records(out, mesh->triangle_count, longest + longest_name, put_face, &lines);
    for (lines.attribute = 2; lines.attribute < MESH_ATTRIBUTES; lines.attribute++)
        if (mesh_attribute(mesh, lines.attribute)->count)
            write_records(out, mesh->triangle_count, longest, put_further_uvs, &lines);
    for (int m = 0; lines.material_names && m < mesh->material_count; m++)
        free(lines.material_names[m]);
    free(lines.material_names);
}
