#include "scene/surface.h"

#include "geometry/lens.h"

struct sighting sighting_new(const struct shot *shot, const struct hit_map *map)
{
    struct instance_view *views = frame_alloc(shot->instance_count * sizeof *views);
    struct camera_rays rays = camera_rays(&shot->camera);
    double next[4][4];
    camera_projection(&shot->next_camera, next);
    for (size_t k = 0; k < shot->instance_count; k++) {
        const struct instance *instance = &shot->instances[k];
        struct instance_view *view = &views[k];
        struct affine inverse = affine_inverse(&instance->to_world);
        double linear[3][3];
        affine_linear(linear, &inverse);
        multiply3x3(view->rays.origin, linear, rays.origin);
        multiply3x3(view->rays.step, linear, rays.step);
        for (int i = 0; i < 3; i++)
            view->rays.origin[i][2] += inverse.m[i][3];
        affine_normal_matrix(view->normal_to_world, &instance->to_world);
        const double(*m)[4] = instance->next_to_world.m;
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                view->to_next[i][j] = dot3(next[i], (double[]){ m[0][j], m[1][j], m[2][j] }) +
                                      (j == 3 ? next[i][3] : 0);
    }
    return (struct sighting){ shot, map, views, camera_distorts(&shot->camera) };
}

static void subtract3(double out[3], const double a[3], const double b[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = a[i] - b[i];
}

static void load_corners(struct surface *surface)
{
    const struct geometry *geometry = surface->instance->geometry;
    uint32_t primitive = surface->hit.primitive;
    enum draw_mode draw = surface->instance->style.draw;
    int count = draw == DRAW_POINTS || geometry->kind == GEOMETRY_POINTS ? 1
                : geometry->kind == GEOMETRY_LINES                       ? 2
                                                                         : 3;
    const uint32_t *vertices = count == 3   ? geometry->mesh.triangles[primitive]
                               : count == 2 ? geometry->segments[primitive]
                                            : &primitive;
    UNROLLED_FOR (int k = 0; k < 3; k++) {
        surface->vertices[k] = vertices[MIN(k, count - 1)];
        UNROLLED_FOR (int i = 0; i < 3; i++)
            surface->corners[k][i] = geometry->mesh.positions[surface->vertices[k]][i];
    }
    double first[3], second[3];
    subtract3(first, surface->corners[1], surface->corners[0]);
    subtract3(second, surface->corners[2], surface->corners[0]);
    cross3(surface->normal, first, second);
    surface->corner_count = count;
    surface->is_face = count == 3 && draw != DRAW_LINES;
}

static bool surface_pick(struct surface *surface, const struct sighting *sighting, int x, int y)
{
    const struct hit_map *map = sighting->map;
    size_t index = (size_t)(y - map->window.y) * map->window.width + (x - map->window.x);
    struct pixel_hit hit = map->hits[index];
    if (hit.instance == NO_INSTANCE)
        return false;
    surface->exact = hit.primitive == EXACT_SURFACE ? &map->exact[index] : NULL;
    if (surface->instance && hit.instance == surface->hit.instance &&
        hit.primitive == surface->hit.primitive)
        return true;
    surface->hit = hit;
    surface->instance = &sighting->shot->instances[hit.instance];
    surface->view = &sighting->views[hit.instance];
    surface->is_face = false;
    surface->corner_count = 0;
    if (!surface->exact)
        load_corners(surface);
    return true;
}

/* The depth of the point on any edge that passes nearest to the ray. */
static double depth_of_edges(const struct surface *surface)
{
    const double(*step)[3] = surface->view->rays.step;
    const double(*origin)[3] = surface->view->rays.origin;
    bool is_parallel = step[0][0] == 0 && step[1][0] == 0 && step[2][0] == 0;
    const double(*axes)[3] = is_parallel ? origin : step;
    double basis[3][3], to_ray[3][3], seen[3][3], best = INFINITY, depth = NAN;
    for (int i = 0; i < 3; i++)
        memcpy(basis[i], (double[]){ axes[i][0], axes[i][1], surface->step[i] }, sizeof basis[i]);
    invert3x3(to_ray, basis);
    for (int k = 0; k < 3; k++) {
        double offset[3];
        subtract3(offset, surface->corners[k], surface->origin);
        apply3x3(seen[k], to_ray, offset);
    }
    for (int k = 0; k < 3; k++) {
        double edge[3];
        subtract3(edge, seen[(k + 1) % 3], seen[k]);
        double along = -(seen[k][0] * edge[0] + seen[k][1] * edge[1]) /
                       (edge[0] * edge[0] + edge[1] * edge[1]);
        along = along > 0 ? MIN(along, 1) : 0;
        double miss = hypot(seen[k][0] + along * edge[0], seen[k][1] + along * edge[1]);
        depth = miss < best ? seen[k][2] + along * edge[2] : depth;
        best = fmin(best, miss);
    }
    return depth;
}

void surface_meet(struct surface *surface, const double pixel[2])
{
    /* Seen almost edge on, a face whose rim was rounded over the pixel meets its ray far away. */
    static const double EDGE_ON = 1e-18;
    const double place[3] = { pixel[0], pixel[1], 1 }, *normal = surface->normal;
    double offset[3];
    apply3x3(surface->origin, surface->view->rays.origin, place);
    apply3x3(surface->step, surface->view->rays.step, place);
    subtract3(offset, surface->corners[0], surface->origin);
    double facing = dot3(normal, surface->step);
    if (surface->exact)
        surface->depth = surface->exact->depth;
    else if (surface->is_face &&
             facing * facing > EDGE_ON * dot3(normal, normal) * dot3(surface->step, surface->step))
        surface->depth = dot3(normal, offset) / facing;
    else
        surface->depth = depth_of_edges(surface);
    for (int i = 0; i < 3; i++)
        surface->point[i] = surface->origin[i] + surface->depth * surface->step[i];
}

bool surface_at(struct surface *surface, const struct sighting *sighting, int x, int y)
{
    if (!surface_pick(surface, sighting, x, y))
        return false;
    double pixel[2] = { x, y };
    if (sighting->distorts)
        lens_undistort(&sighting->shot->camera, pixel);
    surface_meet(surface, pixel);
    return true;
}

void surface_weights(const struct surface *surface, double weights[3])
{
    double first[3], second[3], offset[3], area[3], square = dot3(surface->normal, surface->normal);
    subtract3(first, surface->corners[1], surface->corners[0]);
    subtract3(second, surface->corners[2], surface->corners[0]);
    subtract3(offset, surface->point, surface->corners[0]);
    if (square > 0) {
        cross3(area, offset, second);
        weights[1] = dot3(area, surface->normal) / square;
        cross3(area, first, offset);
        weights[2] = dot3(area, surface->normal) / square;
    } else {
        double along = dot3(offset, first) / dot3(first, first);
        weights[1] = along > 0 ? MIN(along, 1) : 0;
        weights[2] = 0;
    }
    weights[0] = 1 - weights[1] - weights[2];
}

/* Each corner's normal is first turned to the face's seen side, however the file points it. */
static void blend_normals(const struct surface *surface, const double facing[3], double normal[3])
{
    const struct mesh *mesh = &surface->instance->geometry->mesh;
    const uint32_t *corners = surface->corner_count == 3
                                  ? attribute_corners(mesh, &mesh->normals, surface->hit.primitive)
                                  : surface->vertices;
    double weights[3];
    surface_weights(surface, weights);
    for (int k = 0; k < 3; k++) {
        const float *own = mesh->normals.values + (size_t)3 * corners[k];
        const double corner[3] = { own[0], own[1], own[2] };
        for (int i = 0; i < 3; i++)
            normal[i] += (dot3(corner, facing) < 0 ? -weights[k] : weights[k]) * corner[i];
    }
}

void surface_normal(const struct surface *surface, bool smooth, double normal[3])
{
    const struct mesh *mesh = &surface->instance->geometry->mesh;
    double facing[3], local[3] = { 0 }, side = dot3(surface->normal, surface->step) > 0 ? -1 : 1;
    if (surface->exact) {
        affine_vector(facing, &surface->instance->to_world, surface->step);
        for (int i = 0; i < 3; i++)
            normal[i] = surface->exact->normal[i];
        side = dot3(normal, facing) > 0 ? -1 : 1;
    } else {
        for (int i = 0; i < 3; i++)
            facing[i] = surface->corner_count == 3 ? side * surface->normal[i] : -surface->step[i];
        if (smooth && mesh->normals.count && (surface->corner_count == 3 || !mesh->normals.corners))
            blend_normals(surface, facing, local);
        bool takes_face = !(dot3(local, local) > 0) && surface->corner_count == 3;
        apply3x3(normal, surface->view->normal_to_world, takes_face ? facing : local);
        side = 1;
    }
    double scale = side / sqrt(dot3(normal, normal));
    for (int i = 0; i < 3; i++)
        normal[i] *= scale;
}

double surface_next(const struct surface *surface, double pixel[2])
{
    double seen[4];
    UNROLLED_FOR (int i = 0; i < 4; i++)
        seen[i] = dot3(surface->view->to_next[i], surface->point) + surface->view->to_next[i][3];
    double scale = seen[3] > 0 ? 1 / seen[2] : NAN;
    pixel[0] = seen[0] * scale;
    pixel[1] = seen[1] * scale;
    return seen[3];
}
