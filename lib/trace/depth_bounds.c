#include "trace/depth_bounds.h"

#include "base/fail.h"
#include "geometry/triangulate.h"
#include "io/mesh_file.h"
#include "trace/rays.h"

#include <math.h>

struct depth_bounds depth_bounds_load(const char *path)
{
    struct depth_bounds bounds = { mesh_read(path), ray_scene_new(false) };
    const struct mesh *mesh = &bounds.mesh;
    if (!mesh->triangle_count)
        fail_at(path, 0, "a hull must have faces");
    ray_scene_add_triangles(bounds.scene, mesh->positions, mesh->vertex_count, mesh->triangles,
                            mesh->triangle_count);
    ray_scene_finish(bounds.scene);
    return bounds;
}

void depth_bounds_free(struct depth_bounds *bounds)
{
    ray_scene_free(bounds->scene);
    mesh_free(&bounds->mesh);
}

void narrow_to_bounds(void *context, const struct camera *camera, int y, float *near, float *far)
{
    const struct depth_bounds *bounds = context;
    double eye[3], step[3];
    float size = (float)mesh_size(&bounds->mesh), margin = size / 100;
    camera_position(camera, eye);
    for (int x = 0; x < camera->width; x++) {
        pixel_world_ray(camera, (double[]){ x, y }, step);
        struct ray ray = { .far = INFINITY };
        for (int axis = 0; axis < 3; axis++) {
            ray.origin[axis] = (float)(eye[axis] - bounds->mesh.origin[axis]);
            ray.direction[axis] = (float)step[axis];
        }
        struct ray_hit first, last;
        if (!ray_nearest(bounds->scene, &ray, &first)) {
            far[x] = near[x];
            continue;
        }
        float beyond = first.t + size;
        for (int axis = 0; axis < 3; axis++) {
            ray.origin[axis] += beyond * ray.direction[axis];
            ray.direction[axis] *= -1;
        }
        near[x] = fmaxf(near[x], first.t - margin);
        far[x] =
            fminf(far[x], beyond + margin - (ray_nearest(bounds->scene, &ray, &last) ? last.t : 0));
    }
}
