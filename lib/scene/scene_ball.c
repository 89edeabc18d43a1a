#include "scene/scene_ball.h"

enum { MOST_MOMENTS = 64 };

static long moment_count(const struct scene *scene)
{
    return MIN(scene->frame_count, MOST_MOMENTS);
}

static struct shot shot_at(const struct scene *scene, long moment)
{
    struct camera unused = camera_with_fov(1, 1, 40);
    return shot_new(scene, moment * (scene->frame_count - 1) / MAX(moment_count(scene) - 1, 1),
                    &unused, NULL);
}

void scene_middle(const struct scene *scene, double middle[3])
{
    double low[3] = { INFINITY, INFINITY, INFINITY }, high[3] = { -INFINITY, -INFINITY, -INFINITY };
    for (long moment = 0; moment < moment_count(scene); moment++) {
        struct shot shot = shot_at(scene, moment);
        for (int i = 0; i < 3; i++) {
            low[i] = fmin(low[i], shot.low[i]);
            high[i] = fmax(high[i], shot.high[i]);
            middle[i] = (low[i] + high[i]) / 2;
        }
        shot_free(&shot);
    }
}

/* By its vertices, or by the corners of its bounds where it has none or they would take long. */
static double instance_radius(const struct instance *instance, const double center[3],
                              bool is_rough)
{
    const struct geometry *geometry = instance->geometry;
    const struct mesh *mesh = &geometry->mesh;
    bool *used = is_rough || !mesh->vertex_count ? NULL : mesh_used_vertices(mesh);
    double squared = 0, point[3];
    for (size_t v = 0; v < (used ? mesh->vertex_count : 8); v++) {
        for (int i = 0; i < 3; i++)
            point[i] = used         ? mesh->positions[v][i]
                       : v >> i & 1 ? geometry->high[i]
                                    : geometry->low[i];
        affine_point(point, &instance->to_world, point);
        for (int i = 0; i < 3; i++)
            point[i] -= center[i];
        squared = !used || used[v] ? MAX(squared, dot3(point, point)) : squared;
    }
    free(used);
    return sqrt(squared);
}

double scene_radius(const struct scene *scene, const double center[3])
{
    double radius = 0;
    for (long moment = 0; moment < moment_count(scene); moment++) {
        struct shot shot = shot_at(scene, moment);
        for (const struct instance *instance = shot.instances;
             instance < shot.instances + shot.instance_count; instance++)
            if (instance->geometry->kind != GEOMETRY_PLANE && (!moment || instance->moves))
                radius = fmax(radius, instance_radius(instance, center, shot.instance_count > 100));
        shot_free(&shot);
    }
    return radius;
}
