#include "geometry/mesh_edit.h"

#include "base/fail.h"
#include "base/memory.h"
#include "math/matrix3.h"

struct mesh mesh_copy_surface(const struct mesh *mesh)
{
    size_t corner_bytes = mesh->triangle_count * sizeof *mesh->triangles;
    struct mesh copy = mesh_alloc(mesh->vertex_count, mesh->triangle_count);
    memcpy(copy.origin, mesh->origin, sizeof copy.origin);
    memcpy(copy.positions, mesh->positions, mesh->vertex_count * sizeof *mesh->positions);
    if (corner_bytes)
        memcpy(copy.triangles, mesh->triangles, corner_bytes);
    for (int a = 0; a < MESH_ATTRIBUTES; a++) {
        const struct attribute *from = mesh_attribute(mesh, a);
        struct attribute *to = mesh_attribute(&copy, a);
        if (!from->count)
            continue;
        *to = attribute_alloc(from->count, attribute_width(a),
                              from->corners ? mesh->triangle_count : 0);
        memcpy(to->values, from->values, from->count * attribute_width(a) * sizeof(float));
        if (from->corners && to->corners)
            memcpy(to->corners, from->corners, corner_bytes);
    }
    mesh_find_bounds(&copy);
    return copy;
}

void mesh_reverse_triangle(struct mesh *mesh, size_t triangle)
{
    for (int a = -1; a < MESH_ATTRIBUTES; a++) {
        uint32_t(*corners)[3] = a < 0 ? mesh->triangles : mesh_attribute(mesh, a)->corners;
        if (corners) {
            uint32_t second = corners[triangle][1];
            corners[triangle][1] = corners[triangle][2];
            corners[triangle][2] = second;
        }
    }
}

void mesh_flip(struct mesh *mesh)
{
    for (size_t t = 0; t < mesh->triangle_count; t++)
        mesh_reverse_triangle(mesh, t);
    for (size_t i = 0; i < 3 * mesh->normals.count; i++)
        mesh->normals.values[i] = 0 - mesh->normals.values[i];
}

/* By cofactors, which unlike the inverse exist for a matrix that flattens. */
static void transform_normals(struct attribute *normals, const double linear[3][3], double sign)
{
    double cofactors[3][3];
    for (int i = 0; i < 3; i++)
        cross3(cofactors[i], linear[(i + 1) % 3], linear[(i + 2) % 3]);
    for (float *n = normals->values; normals->count && n < normals->values + 3 * normals->count;
         n += 3) {
        double turned[3];
        apply3x3(turned, cofactors, (double[]){ n[0], n[1], n[2] });
        double length = sqrt(dot3(turned, turned)), scale = length > 0 ? sign / length : 0;
        for (int i = 0; i < 3; i++)
            n[i] = (float)(turned[i] * scale + 0.0);
    }
}

void mesh_transform(struct mesh *mesh, const double matrix[3][4])
{
    double linear[3][3], shift[3], low[3], high[3];
    for (int i = 0; i < 3; i++) {
        memcpy(linear[i], matrix[i], sizeof linear[i]);
        low[i] = high[i] = shift[i] = dot3(linear[i], mesh->origin) + matrix[i][3];
        for (int j = 0; j < 3; j++) {
            low[i] += fmin(linear[i][j] * mesh->low[j], linear[i][j] * mesh->high[j]);
            high[i] += fmax(linear[i][j] * mesh->low[j], linear[i][j] * mesh->high[j]);
        }
        if (!(fmax(-low[i], high[i]) <= LARGEST_COORDINATE))
            fail("a coordinate would be past the limit of %g", LARGEST_COORDINATE);
    }
    choose_origin(mesh->origin, low, high);
    for (int i = 0; i < 3; i++)
        shift[i] -= mesh->origin[i];
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        float *p = mesh->positions[v];
        const double point[3] = { p[0], p[1], p[2] };
        for (int i = 0; i < 3; i++)
            p[i] = (float)(dot3(linear[i], point) + shift[i]);
    }
    bool mirrors = determinant3x3(linear) < 0;
    transform_normals(&mesh->normals, linear, mirrors ? -1 : 1);
    for (size_t t = 0; mirrors && t < mesh->triangle_count; t++)
        mesh_reverse_triangle(mesh, t);
    mesh_find_bounds(mesh);
}

/* Rows move to new_index[row], which is never later, or go if that is NO_INDEX. */
static void compact_rows(void *rows, size_t size, const uint32_t *new_index, size_t count)
{
    for (size_t i = 0; rows && i < count; i++)
        if (new_index[i] != NO_INDEX)
            memmove((char *)rows + new_index[i] * size, (char *)rows + i * size, size);
}

void mesh_keep_vertices(struct mesh *mesh, const bool *keep)
{
    uint32_t *new_index = xcalloc(mesh->vertex_count, sizeof *new_index), count = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        new_index[v] = keep[v] ? count++ : NO_INDEX;
    if (count < mesh->vertex_count) {
        compact_rows(mesh->positions, sizeof *mesh->positions, new_index, mesh->vertex_count);
        compact_rows(mesh->colors, sizeof *mesh->colors, new_index, mesh->vertex_count);
        compact_rows(mesh->irradiance, sizeof *mesh->irradiance, new_index, mesh->vertex_count);
        for (int a = 0; a < MESH_ATTRIBUTES; a++) {
            struct attribute *attribute = mesh_attribute(mesh, a);
            if (attribute->corners || !attribute->count)
                continue;
            compact_rows(attribute->values, attribute_width(a) * sizeof(float), new_index,
                         mesh->vertex_count);
            attribute->count = count;
        }
        for (size_t t = 0; t < mesh->triangle_count; t++)
            for (int i = 0; i < 3; i++)
                mesh->triangles[t][i] = new_index[mesh->triangles[t][i]];
    }
    mesh->vertex_count = count;
    free(new_index);
}

void mesh_drop_unused_vertices(struct mesh *mesh)
{
    bool *used = mesh_used_vertices(mesh);
    mesh_keep_vertices(mesh, used);
    free(used);
}

void mesh_drop_faces(struct mesh *mesh)
{
    mesh_drop_unused_vertices(mesh);
    for (int a = 0; a < MESH_ATTRIBUTES; a++) {
        if (!mesh_attribute(mesh, a)->corners)
            continue;
        size_t width = attribute_width(a);
        struct attribute by_vertex = attribute_alloc(mesh->vertex_count, (int)width, 0);
        for (size_t t = 0; t < mesh->triangle_count; t++)
            for (int i = 0; i < 3; i++)
                memcpy(by_vertex.values + mesh->triangles[t][i] * width,
                       attribute_at(mesh, a, t, i), width * sizeof(float));
        attribute_free(mesh_attribute(mesh, a));
        *mesh_attribute(mesh, a) = by_vertex;
    }
    free(mesh->material_of);
    mesh->material_of = NULL;
    mesh->triangle_count = 0;
}

void mesh_keep_triangles(struct mesh *mesh, const bool *keep)
{
    uint32_t *new_index = xcalloc(mesh->triangle_count, sizeof *new_index), count = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        new_index[t] = keep[t] ? count++ : NO_INDEX;
    if (count < mesh->triangle_count) {
        compact_rows(mesh->triangles, sizeof *mesh->triangles, new_index, mesh->triangle_count);
        compact_rows(mesh->material_of, sizeof *mesh->material_of, new_index, mesh->triangle_count);
        for (int a = 0; a < MESH_ATTRIBUTES; a++)
            compact_rows(mesh_attribute(mesh, a)->corners, sizeof *mesh->triangles, new_index,
                         mesh->triangle_count);
    }
    free(new_index);
    mesh->triangle_count = count;
    mesh->vertex_count = count ? mesh->vertex_count : 0;
    mesh_drop_unused_vertices(mesh);
    mesh_find_bounds(mesh);
}
