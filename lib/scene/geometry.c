#include "scene/geometry.h"

#include "base/fail.h"
#include "geometry/isosurface.h"
#include "geometry/mesh_shapes.h"

enum { ROUND_SEGMENTS = 128, IMPLICIT_CELLS = 128, PLANE_RINGS = 13 };

/* Square rings that double in size, so that no triangle near the middle is too large for floats. */
static struct mesh plane_mesh(double reach)
{
    static const float corners[4][2] = { { -1, -1 }, { -1, 1 }, { 1, 1 }, { 1, -1 } };
    struct mesh mesh = mesh_alloc((size_t)4 * PLANE_RINGS, 8 * PLANE_RINGS - 6);
    mesh_alloc_normals(&mesh);
    mesh.uvs = attribute_alloc(mesh.vertex_count, 2, 0);
    uint32_t(*triangle)[3] = mesh.triangles;
    memcpy(triangle, (uint32_t[2][3]){ { 0, 1, 2 }, { 0, 2, 3 } }, 2 * sizeof *triangle);
    for (uint32_t v = 0; v < mesh.vertex_count; v++) {
        float half = (float)ldexp(reach, (int)v / 4 + 1 - PLANE_RINGS);
        const float point[3] = { half * corners[v % 4][0], 0, half * corners[v % 4][1] };
        memcpy(mesh.positions[v], point, sizeof point);
        memcpy(mesh.normals.values + (size_t)3 * v, (float[]){ 0, 1, 0 }, sizeof point);
        shape_uv(GEOMETRY_PLANE, point, mesh.uvs.values + (size_t)2 * v);
        uint32_t next = v / 4 * 4 + (v + 1) % 4;
        if (v >= 4)
            memcpy(triangle += 2, (uint32_t[2][3]){ { v - 4, v, next }, { v - 4, next, next - 4 } },
                   2 * sizeof *triangle);
    }
    mesh_find_bounds(&mesh);
    return mesh;
}

static struct mesh implicit_mesh(const struct geometry *geometry)
{
    int cells = geometry->resolution ? geometry->resolution : IMPLICIT_CELLS;
    struct iso_grid grid = { .points = { cells + 1, cells + 1, cells + 1 } };
    for (int i = 0; i < 3; i++) {
        grid.origin[i] = geometry->low[i];
        grid.step[i] = ((double)geometry->high[i] - geometry->low[i]) / cells;
    }
    struct mesh mesh = isosurface_of_formula(&grid, geometry->formula);
    if (!mesh.triangle_count)
        fail_no_answer("the formula '%s' has no surface within its \"bounds\"",
                       geometry->formula->text);
    for (size_t v = 0; v < mesh.vertex_count; v++)
        for (int i = 0; i < 3; i++)
            mesh.positions[v][i] += (float)mesh.origin[i];
    memset(mesh.origin, 0, sizeof mesh.origin);
    mesh_find_bounds(&mesh);
    mesh_complete_normals(&mesh, 40);
    return mesh;
}

const struct mesh *geometry_mesh(struct geometry *geometry)
{
    enum geometry_kind kind = geometry->kind;
    if (kind == GEOMETRY_CSG && !geometry->mesh.vertex_count)
        csg_make_mesh(geometry);
    if (geometry->mesh.vertex_count || kind < GEOMETRY_PLANE)
        return &geometry->mesh;
    struct primitive_settings settings = { .segments = geometry->resolution };
    if (!settings.segments && kind != GEOMETRY_BOX)
        settings.segments = ROUND_SEGMENTS;
    geometry->mesh = kind == GEOMETRY_PLANE
                         ? plane_mesh(geometry->reach > 0 ? geometry->reach : 4096)
                     : kind == GEOMETRY_IMPLICIT
                         ? implicit_mesh(geometry)
                         : primitive_mesh((enum primitive)(kind - GEOMETRY_PLANE), settings);
    return &geometry->mesh;
}

const struct attribute *geometry_uvs(const struct geometry *geometry, int set)
{
    return &geometry->mesh.uv_sets[geometry->mesh.uv_sets[set].count ? set : 0];
}

static void set_from_square(float uv[2], float across, float up)
{
    uv[0] = (1 + across) / 2;
    uv[1] = (1 + up) / 2;
}

void shape_uv(enum geometry_kind kind, const float point[3], float uv[2])
{
    float x = point[0], y = point[1], z = point[2], ring = sqrtf(x * x + z * z);
    float around = atan2f(x, z) * (float)M_1_PI, wall = kind == GEOMETRY_CONE ? (1 - y) / 2 : 1;
    bool on_cap = kind == GEOMETRY_BOX    ? fabsf(y) >= fmaxf(fabsf(x), fabsf(z))
                  : kind == GEOMETRY_CONE ? 1 + y < fabsf(wall - ring)
                                          : kind == GEOMETRY_CYLINDER && fabsf(y) > ring;
    if (kind == GEOMETRY_PLANE || on_cap)
        set_from_square(uv, x, kind == GEOMETRY_PLANE || y > 0 ? -z : z);
    else if (kind == GEOMETRY_BOX)
        set_from_square(uv, fabsf(z) >= fabsf(x) ? (z > 0 ? x : -x) : (x > 0 ? -z : z), y);
    else if (kind == GEOMETRY_SPHERE)
        set_from_square(uv, around, atan2f(y, ring) * (float)M_2_PI);
    else if (kind == GEOMETRY_CYLINDER || kind == GEOMETRY_CONE)
        set_from_square(uv, around, y);
    else
        uv[0] = uv[1] = 0;
}

void geometry_bounds(const struct geometry *geometry, const struct affine *map, double low[3],
                     double high[3])
{
    for (int i = 0; i < 3; i++) {
        low[i] = high[i] = map->m[i][3];
        for (int j = 0; j < 3; j++) {
            if (map->m[i][j] == 0)
                continue;
            double a = map->m[i][j] * geometry->low[j], b = map->m[i][j] * geometry->high[j];
            low[i] += MIN(a, b);
            high[i] += MAX(a, b);
        }
    }
}

void csg_find_bounds(struct geometry *csg)
{
    for (int k = 0; k < (csg->operation == CSG_DIFFERENCE ? 1 : csg->operand_count); k++) {
        const struct csg_operand *operand = &csg->operands[k];
        double low[3], high[3];
        geometry_bounds(operand->geometry, &operand->to_parent, low, high);
        for (int i = 0; i < 3; i++) {
            bool is_half_space = operand->geometry->kind == GEOMETRY_PLANE;
            float from = is_half_space ? -INFINITY : (float)low[i],
                  to = is_half_space ? INFINITY : (float)high[i];
            bool shrinks = csg->operation == CSG_INTERSECTION;
            csg->low[i] = !k || (from > csg->low[i]) == shrinks ? from : csg->low[i];
            csg->high[i] = !k || (to < csg->high[i]) == shrinks ? to : csg->high[i];
            csg->high[i] = MAX(csg->high[i], csg->low[i]);
        }
    }
}

void geometry_free(struct geometry *geometry)
{
    if (geometry->formula)
        formula_free(geometry->formula);
    mesh_free(&geometry->mesh);
    free(geometry->segments);
    free(geometry->operands);
    free(geometry);
}
