#include "trace/radiosity_solution.h"

#include "base/fail.h"
#include "base/memory.h"
#include "io/mesh_file.h"

struct radiosity_solution radiosity_solution_load(const char *path)
{
    struct mesh mesh = mesh_read(path);
    if (!mesh.irradiance || !mesh.triangle_count)
        fail_at(path, 0,
                "this mesh holds no irradiance; make one with `radiosity SCENE -o lit.ply`");
    for (size_t i = 0; i < 3 * mesh.vertex_count; i++)
        mesh.positions[i / 3][i % 3] = (float)(mesh.origin[i % 3] + mesh.positions[i / 3][i % 3]);
    struct radiosity_solution solution = { mesh.vertex_count, mesh.triangle_count, mesh.positions,
                                           mesh.irradiance, mesh.triangles };
    mesh.positions = mesh.irradiance = NULL;
    mesh.triangles = NULL;
    mesh_free(&mesh);
    return solution;
}

void radiosity_solution_free(struct radiosity_solution *solution)
{
    free(solution->positions);
    free(solution->irradiance);
    free(solution->triangles);
}
