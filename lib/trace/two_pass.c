/* A surface that is lit on both sides is in the solution twice, in one place. So there is a tree
 * for each of six directions, with only the triangles that face roughly that way. */
#include "trace/two_pass.h"

#include "trace/radiosity_solution.h"

enum { DIRECTIONS = 6 };

#define LEAST_FACING 0.25 /* a normal's largest component is at least 0.58 */

struct two_pass {
    struct radiosity_solution solution;
    LIST(uint32_t) corners[DIRECTIONS];
    struct ray_scene *trees[DIRECTIONS];
    float size;
};

struct two_pass *two_pass_load(const char *path)
{
    struct two_pass *pass = xcalloc(1, sizeof *pass);
    pass->solution = radiosity_solution_load(path);
    struct mesh mesh = { .vertex_count = pass->solution.vertex_count,
                         .triangle_count = pass->solution.triangle_count,
                         .positions = pass->solution.positions,
                         .triangles = pass->solution.triangles };
    mesh_find_bounds(&mesh);
    pass->size = (float)mesh_size(&mesh);
    for (size_t t = 0; t < mesh.triangle_count; t++) {
        double normal[3];
        mesh_face_normal(&mesh, t, normal);
        normalize3(normal);
        for (int way = 0; way < DIRECTIONS; way++)
            for (int k = 0; k < 3 && normal[way / 2] * (way % 2 ? -1 : 1) > LEAST_FACING; k++)
                *LIST_ADD(pass->corners[way]) = mesh.triangles[t][k];
    }
    for (int way = 0; way < DIRECTIONS; way++) {
        pass->trees[way] = ray_scene_new(false);
        ray_scene_add_triangles(pass->trees[way], mesh.positions, mesh.vertex_count,
                                (const uint32_t(*)[3])pass->corners[way].items,
                                pass->corners[way].count / 3);
        ray_scene_finish(pass->trees[way]);
    }
    return pass;
}

void two_pass_free(struct two_pass *pass)
{
    if (!pass)
        return;
    for (int way = 0; way < DIRECTIONS; way++) {
        ray_scene_free(pass->trees[way]);
        free(pass->corners[way].items);
    }
    radiosity_solution_free(&pass->solution);
    free(pass);
}

bool two_pass_irradiance(const struct two_pass *pass, const struct world *world,
                         const float point[3], const float normal[3], float irradiance[3])
{
    /* Further, for a mesh that stands in for an exact shape; and aslant, for the very edge. */
    static const float reaches[] = { 1e-5F, 1e-3F, 2e-2F, 1e-4F, 1e-4F, 1e-4F, 1e-4F };
    int axis = fabsf(normal[1]) > fabsf(normal[0]);
    axis = fabsf(normal[2]) > fabsf(normal[axis]) ? 2 : axis;
    int way = 2 * axis + (normal[axis] < 0);
    memset(irradiance, 0, sizeof(float[3]));
    for (int attempt = 0; attempt < COUNT(reaches); attempt++) {
        float reach = reaches[attempt] * pass->size;
        struct ray ray = { .far = 2 * reach };
        for (int i = 0; i < 3; i++) {
            ray.origin[i] = (float)(point[i] / world->scale + world->origin[i]) + reach * normal[i];
            ray.direction[i] = -normal[i];
        }
        for (int k = 1; attempt >= 3 && k < 3; k++)
            ray.origin[(axis + k) % 3] += attempt & k ? reach : -reach;
        struct ray_hit hit;
        if (!ray_nearest(pass->trees[way], &ray, &hit))
            continue;
        const uint32_t *corners = pass->corners[way].items + 3 * (size_t)hit.primitive;
        float shares[3] = { 1 - hit.u - hit.v, hit.u, hit.v };
        for (int i = 0; i < 9; i++)
            irradiance[i % 3] += shares[i / 3] * pass->solution.irradiance[corners[i / 3]][i % 3];
        return true;
    }
    return false;
}
