/* Joining vertices that lie near each other. */
#include "base/memory.h"
#include "base/random.h"
#include "geometry/mesh_edit.h"
#include "math/vector3.h"

/* The vertices kept so far, hashed by the cube that each lies in. */
struct weld_table {
    const struct mesh *mesh;
    double distance, cubes_per_unit;
    uint32_t *slots; /* vertex + 1 */
    size_t mask;
};

static size_t cube_slot(const struct weld_table *table, const int64_t cube[3])
{
    return random_key(random_key((uint64_t)cube[0], (uint64_t)cube[1]), (uint64_t)cube[2]) &
           table->mask;
}

static int64_t cube_of(const struct weld_table *table, double coordinate)
{
    return (int64_t)floor(CLAMP(coordinate * table->cubes_per_unit + 0.37, -1e18, 1e18));
}

static size_t home_slot(const struct weld_table *table, size_t vertex)
{
    const float *p = table->mesh->positions[vertex];
    return cube_slot(
        table, (int64_t[]){ cube_of(table, p[0]), cube_of(table, p[1]), cube_of(table, p[2]) });
}

static uint32_t find_or_keep(const struct weld_table *table, uint32_t vertex)
{
    const float *p = table->mesh->positions[vertex];
    int64_t low[3], high[3], cube[3];
    for (int i = 0; i < 3; i++) {
        low[i] = cube_of(table, p[i] - table->distance);
        high[i] = cube_of(table, p[i] + table->distance);
    }
    uint32_t first = vertex;
    int crossed = (low[0] != high[0]) | (low[1] != high[1]) << 1 | (low[2] != high[2]) << 2;
    for (int corner = 0; corner <= crossed; corner++) {
        if (corner & ~crossed)
            continue;
        for (int i = 0; i < 3; i++)
            cube[i] = corner >> i & 1 ? high[i] : low[i];
        for (size_t at = cube_slot(table, cube); table->slots[at]; at = (at + 1) & table->mask) {
            const float *q = table->mesh->positions[table->slots[at] - 1];
            const double gap[3] = { (double)p[0] - q[0], (double)p[1] - q[1], (double)p[2] - q[2] };
            if (dot3(gap, gap) <= table->distance * table->distance)
                first = MIN(first, table->slots[at] - 1);
        }
    }
    size_t at = home_slot(table, vertex);
    while (table->slots[at])
        at = (at + 1) & table->mask;
    table->slots[at] = first == vertex ? vertex + 1 : 0;
    return first;
}

static uint32_t *find_twins(const struct mesh *mesh, double distance, const bool *candidates)
{
    size_t count = 0, capacity = 16;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        count += !candidates || candidates[v];
    while (capacity < 2 * count)
        capacity *= 2;
    /* Where points are sparse, a larger cube saves looking into those around it. */
    double size = mesh_size(mesh), sparse = size / 4 / sqrt((double)count + 1);
    double cube = fmax(fmax(CLAMP(sparse, 3 * distance, 12 * distance), 1e-7 * size), 1e-300);
    struct weld_table table = { mesh, distance, 1 / cube, xcalloc(capacity, sizeof(uint32_t)),
                                capacity - 1 };
    uint32_t *twin = xcalloc(mesh->vertex_count, sizeof *twin);
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        if (!candidates && v + (size_t)8 < mesh->vertex_count)
            __builtin_prefetch(table.slots + home_slot(&table, v + 8));
        twin[v] = !candidates || candidates[v] ? find_or_keep(&table, v) : v;
    }
    free(table.slots);
    return twin;
}

void mesh_weld(struct mesh *mesh, double distance, const bool *candidates)
{
    uint32_t *twin = find_twins(mesh, distance, candidates);
    size_t bytes = mesh->triangle_count * sizeof *mesh->triangles;
    bool *keep = xcalloc(MAX(mesh->triangle_count, mesh->vertex_count), sizeof *keep), any = false;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        any |= !(keep[v] = twin[v] == v);
    for (int a = 0; a < MESH_ATTRIBUTES && any && bytes; a++) {
        struct attribute *attribute = mesh_attribute(mesh, a);
        if (attribute->count && !attribute->corners) /* seams and creases outlive the weld */
            attribute->corners = memcpy(xmalloc(bytes), mesh->triangles, bytes);
    }
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        uint32_t *corner = mesh->triangles[t];
        for (int i = 0; i < 3; i++)
            corner[i] = twin[corner[i]];
        keep[t] = corner[0] != corner[1] && corner[1] != corner[2] && corner[2] != corner[0];
    }
    if (mesh->triangle_count) {
        mesh_keep_triangles(mesh, keep);
    } else {
        mesh_keep_vertices(mesh, keep);
        mesh_find_bounds(mesh);
    }
    free(keep);
    free(twin);
}
