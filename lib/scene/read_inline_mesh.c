/* Triangles, lines or points written in the scene itself. */
#include "color/srgb.h"
#include "scene/loader.h"

static void read_rows(const struct field *list, float *out, size_t width)
{
    for (size_t i = 0; i < field_length(list); i++) {
        struct field item = field_item(list, i);
        double values[3];
        field_values(&item, values, width);
        for (size_t k = 0; k < width; k++)
            out[i * width + k] = (float)values[k];
    }
}

static void read_indices(const struct field *list, uint32_t *out, size_t width, size_t vertex_count)
{
    for (size_t i = 0; i < field_length(list); i++) {
        struct field item = field_item(list, i);
        double values[3];
        field_values(&item, values, width);
        for (size_t k = 0; k < width; k++) {
            if (values[k] != floor(values[k]) || values[k] < 0 || values[k] >= (double)vertex_count)
                field_fail(&item, "must name vertices from 0 to %zu", vertex_count - 1);
            out[i * width + k] = (uint32_t)values[k];
        }
    }
}

static bool has_one_each(const struct field *list, size_t vertex_count)
{
    if (list->value && field_length(list) != vertex_count)
        field_fail(list, "must have an entry for each of the %zu vertices", vertex_count);
    return list->value != NULL;
}

static void read_attributes(const struct field *object, struct mesh *mesh)
{
    struct field uvs = field_at(object, "uvs"), colors = field_at(object, "colors");
    if (has_one_each(&uvs, mesh->vertex_count)) {
        mesh->uvs = attribute_alloc(mesh->vertex_count, 2, 0);
        read_rows(&uvs, mesh->uvs.values, 2);
    }
    if (!has_one_each(&colors, mesh->vertex_count))
        return;
    mesh_alloc_colors(mesh);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        struct field color = field_item(&colors, v);
        field_as_color(&color, mesh->colors[v], 3);
    }
    ISA_PICK(srgb_encode_run)(mesh->colors[0], 3 * mesh->vertex_count); /* as files hold them */
}

struct geometry *read_inline_mesh(const struct scene_file *file, const struct field *object)
{
    struct field vertices = field_at(object, "vertices"), triangles = field_at(object, "triangles");
    struct field lines = field_at(object, "lines");
    field_only_with(object, "lines", !triangles.value, "without \"triangles\"");
    field_only_with(object, "uvs", triangles.value != NULL, "with \"triangles\"");
    if (!field_length(&vertices))
        field_fail(&vertices, "is empty");
    struct mesh mesh = mesh_alloc(field_length(&vertices), field_length(&triangles));
    read_rows(&vertices, mesh.positions[0], 3);
    read_indices(&triangles, (uint32_t *)mesh.triangles, 3, mesh.vertex_count);
    read_attributes(object, &mesh);
    mesh_find_bounds(&mesh);
    struct affine unused;
    struct geometry *geometry = add_mesh(file->loader, mesh, "a list of vertices", &unused);
    if (field_length(&lines)) {
        geometry->kind = GEOMETRY_LINES;
        geometry->segment_count = field_length(&lines);
        geometry->segments = xcalloc(geometry->segment_count, sizeof *geometry->segments);
        read_indices(&lines, (uint32_t *)geometry->segments, 2, mesh.vertex_count);
    }
    return geometry;
}
