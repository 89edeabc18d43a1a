#include "base/memory.h"
#include "geometry/mesh_edit.h"

#include <math.h>

static bool has_normal_or_uv(const struct mesh *part, int a)
{
    return mesh_attribute(part, a)->count > 0;
}

static void merge_attribute(struct mesh *whole, const struct mesh *parts, size_t count, int a)
{
    size_t values = 0, width = attribute_width(a);
    bool by_vertex = true;
    for (size_t p = 0; p < count; p++) {
        values += mesh_attribute(&parts[p], a)->count;
        by_vertex &= has_normal_or_uv(&parts[p], a) && !mesh_attribute(&parts[p], a)->corners;
    }
    if (!values)
        return;
    by_vertex |= !whole->triangle_count;
    struct attribute *to = mesh_attribute(whole, a);
    *to = attribute_alloc(by_vertex ? whole->vertex_count : values, (int)width,
                          by_vertex ? 0 : whole->triangle_count);
    memset(to->values, 0, to->count * width * sizeof(float));
    size_t first = 0, triangle = 0;
    for (const struct mesh *part = parts; part < parts + count; part++) {
        const struct attribute *from = mesh_attribute(part, a);
        if (from->count)
            memcpy(to->values + first * width, from->values, from->count * width * sizeof(float));
        for (size_t t = 0; to->corners && t < part->triangle_count; t++, triangle++) {
            for (int i = 0; i < 3; i++) {
                uint32_t at = from->count ? attribute_corners(part, from, t)[i] : NO_INDEX;
                to->corners[triangle][i] = at == NO_INDEX ? at : (uint32_t)(first + at);
            }
        }
        first += by_vertex ? part->vertex_count : from->count;
    }
}

static uint32_t share_material(struct mesh *whole, const struct material *material)
{
    enum { RECENT = 256 }; /* bounds the search where there are very many */
    for (int m = whole->material_count; m-- > MAX(whole->material_count - RECENT, 0);)
        if (materials_equal(&whole->materials[m], material))
            return (uint32_t)m;
    whole->materials[whole->material_count] = material_copy(material);
    return (uint32_t)whole->material_count++;
}

/* With vertex colours the first material is white, so a part without them takes its colour. */
static void merge_colors(struct mesh *whole, const struct mesh *part, size_t first_vertex)
{
    static const float DEFAULT_GRAY = 0.8543F; /* the default material's, sRGB-coded */
    if (part->colors) {
        memcpy(whole->colors + first_vertex, part->colors,
               part->vertex_count * sizeof *part->colors);
        return;
    }
    for (size_t i = 0; i < 3 * part->vertex_count; i++)
        ((float *)(whole->colors + first_vertex))[i] = part->material_of ? 1 : DEFAULT_GRAY;
}

static void merge_faces(struct mesh *whole, const struct mesh *part, size_t first_vertex,
                        size_t first_triangle)
{
    uint32_t *number = xcalloc(part->material_count, sizeof *number);
    for (int m = 0; m < part->material_count && whole->material_of; m++)
        number[m] = share_material(whole, &part->materials[m]);
    for (size_t t = 0; t < part->triangle_count; t++) {
        for (int i = 0; i < 3; i++)
            whole->triangles[first_triangle + t][i] =
                (uint32_t)first_vertex + part->triangles[t][i];
        if (whole->material_of)
            whole->material_of[first_triangle + t] =
                number[part->material_of ? part->material_of[t] : 0];
    }
    free(number);
}

static struct mesh allocate_whole(const struct mesh *parts, size_t count)
{
    size_t vertices = 0, triangles = 0, materials = 1;
    bool colored = false, varied = false, z_up = true;
    double low[3] = { INFINITY, INFINITY, INFINITY }, high[3] = { -INFINITY, -INFINITY, -INFINITY };
    for (const struct mesh *part = parts; part < parts + count; part++) {
        vertices += part->vertex_count;
        triangles += part->triangle_count;
        materials += part->material_count;
        colored |= part->colors != NULL;
        varied |= part->material_of || !materials_equal(part->materials, parts->materials);
        z_up &= part->z_up;
        for (int i = 0; i < 3; i++) {
            low[i] = fmin(low[i], part->origin[i] + part->low[i]);
            high[i] = fmax(high[i], part->origin[i] + part->high[i]);
        }
    }
    struct mesh whole = mesh_alloc(vertices, triangles);
    choose_origin(whole.origin, low, high);
    whole.z_up = z_up;
    if (colored)
        mesh_alloc_colors(&whole);
    if (varied && triangles) {
        whole.material_of = xcalloc(triangles, sizeof *whole.material_of);
        whole.materials = xrealloc(whole.materials, materials * sizeof *whole.materials);
    } else if (count) {
        whole.materials[0] = material_copy(parts->materials);
    }
    return whole;
}

struct mesh mesh_merge(struct mesh *parts, size_t count)
{
    if (count == 1) {
        struct mesh only = *parts;
        *parts = (struct mesh){ 0 };
        return only;
    }
    struct mesh whole = allocate_whole(parts, count);
    for (int a = 0; a < MESH_ATTRIBUTES; a++)
        merge_attribute(&whole, parts, count, a);
    size_t vertex = 0, triangle = 0;
    for (struct mesh *part = parts; part < parts + count; part++) {
        for (size_t v = 0; v < part->vertex_count; v++)
            for (int i = 0; i < 3; i++)
                whole.positions[vertex + v][i] =
                    (float)(part->origin[i] - whole.origin[i] + part->positions[v][i]);
        if (whole.colors)
            merge_colors(&whole, part, vertex);
        merge_faces(&whole, part, vertex, triangle);
        vertex += part->vertex_count;
        triangle += part->triangle_count;
        mesh_free(part);
    }
    mesh_find_bounds(&whole);
    return whole;
}
