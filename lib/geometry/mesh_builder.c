#include "geometry/mesh_builder.h"

#include "base/fail.h"
#include "geometry/polygon.h"

#include <math.h>

static void pad_colors(struct mesh_builder *builder, size_t vertices)
{
    while (builder->colors.count < 3 * vertices)
        *LIST_ADD(builder->colors) = 1;
}

void builder_add_color(struct mesh_builder *builder, const double color[3])
{
    pad_colors(builder, builder->positions.count - 1);
    for (int i = 0; i < 3; i++)
        *LIST_ADD(builder->colors) = (float)color[i];
}

void builder_settle_colors(struct mesh_builder *builder)
{
    int are_bytes = 0;
    for (size_t i = 0; i < builder->colors.count && !builder->unlit; i++)
        are_bytes |= builder->colors.items[i] >= 2;
    for (size_t i = 0; are_bytes && i < builder->colors.count; i++)
        builder->colors.items[i] /= UINT8_MAX;
}

uint32_t builder_add_material(struct mesh_builder *builder, struct material material)
{
    if (!builder->materials.count)
        *LIST_ADD(builder->materials) = default_material();
    *LIST_ADD(builder->materials) = material;
    return (uint32_t)builder->materials.count - 1;
}

/* Lists of attributes start late and are padded, so that a plain mesh pays nothing for them. */
static void pad_triangles(struct triangle_list *triangles, size_t count)
{
    while (triangles->list.count < count)
        memset(LIST_ADD(triangles->list), 0xff, sizeof(builder_triangle));
}

static void pad_materials(struct mesh_builder *builder, size_t count)
{
    while (builder->material_of.count < count)
        *LIST_ADD(builder->material_of) = 0;
}

ALWAYS_INLINE void add_triangle(struct triangle_list *triangles, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t *indices = *LIST_ADD(triangles->list);
    indices[0] = a;
    indices[1] = b;
    indices[2] = c;
}

void builder_add_face(struct mesh_builder *builder, const struct corner *corners, size_t count)
{
    size_t next = builder->triangles.list.count;
    if (next + count - 2 > MAX_MESH_ELEMENTS)
        fail_at(builder->name, 0, "the mesh is past the limit of 2^28 triangles");
    if (count > 3)
        *LIST_ADD(builder->polygons) = (struct polygon_run){ (uint32_t)next, (uint32_t)count };
    for (const struct corner *a = corners, *b = a + 1, *c = a + 2; c < a + count;
         b++, c++, next++) {
        add_triangle(&builder->triangles, a->vertex, b->vertex, c->vertex);
        if ((a->uv & b->uv & c->uv) != NO_INDEX) {
            pad_triangles(&builder->uv_corners, next);
            add_triangle(&builder->uv_corners, a->uv, b->uv, c->uv);
        }
        if ((a->normal & b->normal & c->normal) != NO_INDEX) {
            pad_triangles(&builder->normal_corners, next);
            add_triangle(&builder->normal_corners, a->normal, b->normal, c->normal);
        }
        if (builder->material) {
            pad_materials(builder, next);
            *LIST_ADD(builder->material_of) = builder->material;
        }
    }
}

static uint32_t fan_corner(builder_triangle *fan, int place)
{
    return place < 2 ? fan[0][place] : fan[place - 2][2];
}

static void rearrange_fan(const struct triangle_list *triangles, struct polygon_run run,
                          int (*places)[3])
{
    if (!triangles->list.count)
        return;
    builder_triangle *fan = triangles->list.items + run.first_triangle;
    size_t bytes = (run.corner_count - 2) * sizeof *fan;
    builder_triangle *old = memcpy(xmalloc(bytes), fan, bytes);
    for (uint32_t t = 0; t < run.corner_count - 2; t++)
        for (int i = 0; i < 3; i++)
            fan[t][i] = fan_corner(old, places[t][i]);
    free(old);
}

/* Faces were stored as fans, since their vertices may come later in a file. */
static void mend_concave_faces(const struct mesh_builder *builder)
{
    LIST(builder_point) outline = { 0 };
    for (size_t p = 0; p < builder->polygons.count; p++) {
        struct polygon_run run = builder->polygons.items[p];
        int count = (int)run.corner_count;
        outline.count = 0;
        for (int i = 0; i < count; i++) {
            uint32_t vertex = fan_corner(builder->triangles.list.items + run.first_triangle, i);
            memcpy(LIST_ADD(outline), builder->positions.items[vertex], sizeof(builder_point));
        }
        if (polygon_fans(outline.items, count))
            continue;
        if (count > MAX_CONCAVE_CORNERS)
            fail_at(builder->name, 0, "a concave face of %d corners is past the limit of %d", count,
                    MAX_CONCAVE_CORNERS);
        int(*places)[3] = xcalloc(count - 2, sizeof *places);
        polygon_triangulate(outline.items, count, places);
        rearrange_fan(&builder->triangles, run, places);
        rearrange_fan(&builder->uv_corners, run, places);
        rearrange_fan(&builder->normal_corners, run, places);
        free(places);
    }
    free(outline.items);
}

static void find_bounds(const struct mesh_builder *builder, double low[3], double high[3])
{
    size_t corners = 3 * builder->triangles.list.count;
    bool *used = xcalloc(builder->positions.count, sizeof *used);
    for (size_t c = 0; c < corners; c++)
        used[((const uint32_t *)builder->triangles.list.items)[c]] = true;
    for (size_t v = 0; v < builder->positions.count; v++) {
        for (int i = 0; i < 3 && (used[v] || !corners); i++) {
            low[i] = MIN(low[i], builder->positions.items[v][i]);
            high[i] = MAX(high[i], builder->positions.items[v][i]);
        }
    }
    free(used);
}

static void store_positions(struct mesh *mesh, const struct mesh_builder *builder)
{
    double low[3] = { INFINITY, INFINITY, INFINITY }, high[3] = { -INFINITY, -INFINITY, -INFINITY };
    find_bounds(builder, low, high);
    choose_origin(mesh->origin, low, high);
    for (int i = 0; i < 3; i++) {
        if (fmax(-low[i], high[i]) > LARGEST_COORDINATE)
            fail_at(builder->name, 0, "a coordinate is past the limit of %g", LARGEST_COORDINATE);
        mesh->low[i] = (float)(low[i] - mesh->origin[i]);
        mesh->high[i] = (float)(high[i] - mesh->origin[i]);
    }
    mesh->positions = xmalloc(mesh->vertex_count * sizeof *mesh->positions + BUFFER_SLACK);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        for (int i = 0; i < 3; i++) { /* one that no face uses may lie past the limit */
            double place = builder->positions.items[v][i] - mesh->origin[i];
            mesh->positions[v][i] = (float)CLAMP(place, -LARGEST_COORDINATE, LARGEST_COORDINATE);
        }
    }
}

/* Also keeps them finite: infinity would not read back once it was written. */
static void *with_slack(float *values, size_t count)
{
    const float most = (float)LARGEST_COORDINATE;
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? 0 : CLAMP(values[i], -most, most);
    return values ? xrealloc(values, count * sizeof(float) + BUFFER_SLACK) : NULL;
}

static struct attribute make_attribute(const struct mesh_builder *builder, float *values,
                                       size_t floats, size_t width, builder_triangle *corners)
{
    bool by_vertex = floats == width * builder->positions.count &&
                     !(builder->by_corner && builder->triangles.list.count);
    if (corners || by_vertex)
        return (struct attribute){ with_slack(values, floats), floats / width, corners };
    free(values);
    return (struct attribute){ 0 };
}

static void store_further_uvs(struct mesh *mesh, const struct mesh_builder *builder, int set)
{
    float *values = builder->further_uvs[set].items;
    size_t corners = 3 * mesh->triangle_count;
    if (!values)
        return;
    if (builder->further_uvs[set].count != 2 * corners || builder->polygons.count)
        fail_at(builder->name, 0, "set %d of texture coordinates does not match the triangles",
                set);
    struct attribute *uvs = &mesh->uv_sets[set];
    *uvs = (struct attribute){ with_slack(values, 2 * corners), corners,
                               xcalloc(mesh->triangle_count, sizeof *uvs->corners) };
    for (uint32_t c = 0; c < corners; c++)
        uvs->corners[c / 3][c % 3] = c;
}

struct mesh builder_finish(struct mesh_builder *builder)
{
    size_t vertices = builder->positions.count, triangles = builder->triangles.list.count;
    if (!vertices)
        fail_at(builder->name, 0, "the mesh is empty: it has no vertices and no triangles");
    if (vertices > MAX_MESH_ELEMENTS)
        fail_at(builder->name, 0, "the mesh is past the limit of 2^28 points");
    pad_colors(builder, builder->colors.count ? vertices : 0);
    pad_triangles(&builder->uv_corners, builder->uv_corners.list.count ? triangles : 0);
    pad_triangles(&builder->normal_corners, builder->normal_corners.list.count ? triangles : 0);
    pad_materials(builder, builder->material_of.count ? triangles : 0);
    if (!builder->materials.count)
        *LIST_ADD(builder->materials) = default_material();
    mend_concave_faces(builder);

    struct mesh mesh = {
        .vertex_count = vertices,
        .triangle_count = triangles,
        .colors = with_slack(builder->colors.items, builder->colors.count),
        .triangles = builder->triangles.list.items,
        .normals = make_attribute(builder, builder->normals.items, builder->normals.count, 3,
                                  builder->normal_corners.list.items),
        .uvs = make_attribute(builder, builder->uvs.items, builder->uvs.count, 2,
                              builder->uv_corners.list.items),
        .materials = builder->materials.items,
        .material_count = (int)builder->materials.count,
        .material_of = builder->material_of.items,
    };
    if (builder->irradiance.count == 3 * vertices)
        mesh.irradiance = with_slack(builder->irradiance.items, builder->irradiance.count);
    else
        free(builder->irradiance.items);
    mesh.materials[0].unlit = builder->unlit;
    store_positions(&mesh, builder);
    for (int set = 1; set < MAX_UV_SETS; set++)
        store_further_uvs(&mesh, builder, set);
    free(builder->positions.items);
    free(builder->polygons.items);
    return mesh;
}
