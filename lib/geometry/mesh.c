#include "geometry/mesh.h"

#include "base/memory.h"
#include "base/threads.h"
#include "math/vector3.h"

struct material default_material(void)
{
    return (struct material){ .diffuse = { 0.7F, 0.7F, 0.7F },
                              .specular = { 0.15F, 0.15F, 0.15F },
                              .shininess = 40,
                              .texture_scale = { 1, 1 } };
}

void mesh_free(struct mesh *mesh)
{
    for (int i = 0; i < mesh->material_count; i++) {
        free(mesh->materials[i].name);
        free(mesh->materials[i].texture);
    }
    void *arrays[] = { mesh->positions,      mesh->colors,          mesh->triangles,
                       mesh->normals.values, mesh->normals.corners, mesh->uvs.values,
                       mesh->uvs.corners,    mesh->materials,       mesh->material_of };
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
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
