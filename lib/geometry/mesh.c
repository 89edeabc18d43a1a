#include "geometry/mesh.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/threads.h"
#include "geometry/point_index.h"
#include "math/vector3.h"

static void *with_slack(size_t count, size_t size)
{
    return xmalloc(count * size + BUFFER_SLACK);
}

struct mesh mesh_alloc(size_t vertex_count, size_t triangle_count)
{
    if (vertex_count > MAX_MESH_ELEMENTS || triangle_count > MAX_MESH_ELEMENTS)
        fail("the mesh would be past the limit of 2^28 triangles or points");
    struct mesh mesh = { .vertex_count = vertex_count,
                         .triangle_count = triangle_count,
                         .positions = with_slack(vertex_count, sizeof *mesh.positions),
                         .triangles = with_slack(triangle_count, sizeof *mesh.triangles),
                         .materials = xmalloc(sizeof *mesh.materials),
                         .material_count = 1 };
    mesh.materials[0] = default_material();
    return mesh;
}

void mesh_alloc_colors(struct mesh *mesh)
{
    free(mesh->colors);
    mesh->colors = with_slack(mesh->vertex_count, sizeof *mesh->colors);
}

void mesh_alloc_normals(struct mesh *mesh)
{
    attribute_free(&mesh->normals);
    mesh->normals = attribute_alloc(mesh->vertex_count, 3, 0);
}

struct attribute attribute_alloc(size_t count, int width, size_t triangle_count)
{
    return (struct attribute){ with_slack(count, width * sizeof(float)), count,
                               triangle_count ? with_slack(triangle_count, sizeof(uint32_t[3]))
                                              : NULL };
}

void attribute_free(struct attribute *attribute)
{
    free(attribute->values);
    free(attribute->corners);
    *attribute = (struct attribute){ 0 };
}

void choose_origin(double origin[3], const double low[3], const double high[3])
{
    double extent = fmax(fmax(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
    for (int i = 0; i < 3; i++) {
        double center = (low[i] + high[i]) / 2;
        origin[i] = fabs(center) > 8 * extent ? center : 0;
    }
}

bool *mesh_used_vertices(const struct mesh *mesh)
{
    bool *used = memset(xmalloc(mesh->vertex_count + 1), !mesh->triangle_count, mesh->vertex_count);
    for (size_t c = 0; c < 3 * mesh->triangle_count; c++)
        used[((const uint32_t *)mesh->triangles)[c]] = true;
    return used;
}

uint32_t *mesh_number_points(const struct mesh *mesh)
{
    struct point_index index = { 0 };
    uint32_t *number = xcalloc(mesh->vertex_count, sizeof *number);
    point_index_add_all(&index, (const float(*)[3])mesh->positions, mesh->vertex_count, number);
    point_index_free(&index);
    return number;
}

void mesh_set_material(struct mesh *mesh, struct material material)
{
    while (mesh->material_count > 1)
        material_free(&mesh->materials[--mesh->material_count]);
    mesh->materials = xrealloc(mesh->materials, 2 * sizeof material);
    mesh->materials[mesh->material_count++] = material;
    free(mesh->material_of);
    mesh->material_of = xcalloc(mesh->triangle_count, sizeof *mesh->material_of);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        mesh->material_of[t] = 1;
}

void mesh_find_bounds(struct mesh *mesh)
{
    bool *used = mesh_used_vertices(mesh);
    float low[3] = { INFINITY, INFINITY, INFINITY }, high[3] = { -INFINITY, -INFINITY, -INFINITY };
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        for (int i = 0; i < 3 && used[v]; i++) {
            low[i] = MIN(low[i], mesh->positions[v][i]);
            high[i] = MAX(high[i], mesh->positions[v][i]);
        }
    }
    for (int i = 0; i < 3; i++) {
        mesh->low[i] = mesh->vertex_count ? low[i] : 0;
        mesh->high[i] = mesh->vertex_count ? high[i] : 0;
    }
    free(used);
}

void mesh_free(struct mesh *mesh)
{
    for (int i = 0; i < mesh->material_count; i++)
        material_free(&mesh->materials[i]);
    attribute_free(&mesh->normals);
    for (int set = 0; set < MAX_UV_SETS; set++)
        attribute_free(&mesh->uv_sets[set]);
    free(mesh->positions);
    free(mesh->colors);
    free(mesh->irradiance);
    free(mesh->triangles);
    free(mesh->materials);
    free(mesh->material_of);
    *mesh = (struct mesh){ 0 };
}

double mesh_size(const struct mesh *mesh)
{
    double diagonal[3];
    for (int i = 0; i < 3; i++)
        diagonal[i] = (double)mesh->high[i] - mesh->low[i];
    return normalize3(diagonal);
}

enum { MEASURE_GRAIN = 1 << 16 };

struct measuring {
    const struct mesh *mesh;
    double (*sums)[2];
};

/* Tetrahedra from the centre of the bounds, so that an open mesh's figure ignores where it is. */
static void measure_range(void *context, size_t begin, size_t end)
{
    const struct measuring *job = context;
    const struct mesh *mesh = job->mesh;
    double area = 0, volume = 0;
    for (size_t t = begin; t < end; t++) {
        double normal[3], corner[3];
        mesh_face_normal(mesh, t, normal);
        for (int i = 0; i < 3; i++)
            corner[i] = mesh->positions[mesh->triangles[t][0]][i] -
                        ((double)mesh->low[i] + mesh->high[i]) / 2;
        area += sqrt(dot3(normal, normal));
        volume += dot3(normal, corner);
    }
    job->sums[begin / MEASURE_GRAIN][0] = area / 2;
    job->sums[begin / MEASURE_GRAIN][1] = volume / 6;
}

void mesh_measure(const struct mesh *mesh, double *area, double *volume)
{
    size_t ranges = mesh->triangle_count / MEASURE_GRAIN + 1;
    struct measuring job = { mesh, xcalloc(ranges, sizeof *job.sums) };
    parallel_ranges(mesh->triangle_count, MEASURE_GRAIN, measure_range, &job);
    *area = *volume = 0;
    for (size_t i = 0; i < ranges; i++) {
        *area += job.sums[i][0];
        *volume += job.sums[i][1];
    }
    free(job.sums);
}

void mesh_face_normal(const struct mesh *mesh, size_t triangle, double normal[3])
{
    const uint32_t *corner = mesh->triangles[triangle];
    double edges[2][3];
    for (int e = 0; e < 2; e++)
        for (int i = 0; i < 3; i++)
            edges[e][i] = (double)mesh->positions[corner[e + 1]][i] - mesh->positions[corner[0]][i];
    cross3(normal, edges[0], edges[1]);
}

bool mesh_has_area(const struct mesh *mesh)
{
    double normal[3] = { 0 };
    for (size_t t = 0; t < mesh->triangle_count && dot3(normal, normal) == 0; t++)
        mesh_face_normal(mesh, t, normal);
    return dot3(normal, normal) > 0;
}
