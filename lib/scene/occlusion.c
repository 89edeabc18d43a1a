/* Whether a point can be seen in the next frame. It lands between four pixels there, and is tried
 * against what those show. */
#include "geometry/lens.h"
#include "scene/surface.h"

static const double SAME_DEPTH = 1e-4; /* as a share of the depth */

/* Two points of one smooth surface lie on the same side of each other's tangent planes. A surface
 * is in front of another only if it is also before that one's plane. */
static bool stands_before(const struct surface *other, const double point[3],
                          const double normal[3], double depth)
{
    double at[3], own_normal[3], offset[3];
    affine_point(at, &other->instance->to_world, other->point);
    surface_normal(other, false, own_normal);
    for (int i = 0; i < 3; i++)
        offset[i] = at[i] - point[i];
    double margin = 10 * SAME_DEPTH * depth;
    return other->depth < depth - margin && !(dot3(offset, normal) < margin) &&
           !(dot3(offset, own_normal) < margin);
}

/* The point's place and plane in the next frame, with the normal on the side of that camera. */
static void next_plane(const struct surface *surface, const struct camera *camera, double point[3],
                       double normal[3])
{
    const struct instance *instance = surface->instance;
    affine_point(point, &instance->next_to_world, surface->point);
    surface_normal(surface, false, normal);
    if (instance->moves) {
        struct affine back = affine_inverse(&instance->to_world),
                      move = affine_compose(&instance->next_to_world, &back);
        double turn[3][3], before[3] = { normal[0], normal[1], normal[2] };
        affine_normal_matrix(turn, &move);
        apply3x3(normal, turn, before);
        normalize3(normal);
    }
    double turned[3], seen[3];
    apply3x3(turned, camera->R, normal);
    apply3x3(seen, camera->R, point);
    for (int i = 0; i < 3; i++)
        seen[i] = !camera->parallel ? seen[i] + camera->t[i] : i < 2 ? -camera->oblique[i] : 1;
    for (int i = 0, flips = dot3(turned, seen) > 0; flips && i < 3; i++)
        normal[i] = -normal[i];
}

/* How far outside the face the ray passes, in its own widths, and at what depth. */
static double miss_of(struct surface other, const double pixel[2], double *depth)
{
    if (!other.is_face)
        return INFINITY;
    double weights[3];
    surface_meet(&other, pixel);
    surface_weights(&other, weights);
    *depth = other.depth;
    return -MIN(MIN(weights[0], weights[1]), weights[2]);
}

static bool is_same_face(const struct surface *surface, struct pixel_hit hit)
{
    return surface->is_face && hit.instance == surface->hit.instance &&
           hit.primitive == surface->hit.primitive;
}

/* A face that the ray goes through decides it exactly. Faces too small for that, and exact shapes,
 * are judged by the nearest pixel. */
bool is_hidden_next(const struct surface *surface, const struct sighting *next)
{
    const struct camera *camera = &next->shot->camera;
    double ideal[2], depth = surface_next(surface, ideal), place[2] = { ideal[0], ideal[1] };
    if (next->distorts)
        lens_distort(camera, place);
    if (!(place[0] >= -0.5 && place[0] < camera->width - 0.5 && place[1] >= -0.5 &&
          place[1] < camera->height - 0.5))
        return true;
    int left = (int)(place[0] + 1) - 1, top = (int)(place[1] + 1) - 1, before = 0;
    int nearest = (place[0] - left >= 0.5) + 2 * (place[1] - top >= 0.5);
    double point[3], normal[3];
    bool has_plane = false, nearest_covers = false;
    for (int k = 0; k < 4; k++) {
        int x = CLAMP(left + k % 2, 0, camera->width - 1),
            y = CLAMP(top + k / 2, 0, camera->height - 1);
        if (is_same_face(surface, next->map->hits[(size_t)y * camera->width + x]))
            continue;
        struct surface other;
        other.instance = NULL;
        if (!surface_at(&other, next, x, y))
            continue;
        double depth_there = INFINITY, miss = miss_of(other, ideal, &depth_there);
        if (miss <= 0 && depth_there < depth * (1 - SAME_DEPTH))
            return true;
        if (other.depth >= depth)
            continue;
        if (!has_plane)
            next_plane(surface, camera, point, normal);
        has_plane = true;
        bool is_before = stands_before(&other, point, normal, depth);
        before += is_before;
        nearest_covers |= is_before && k == nearest && miss > 0.25;
    }
    return before == 4 || nearest_covers;
}
