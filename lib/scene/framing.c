#include "scene/framing.h"

#include "scene/graph.h"

static const double FILL = 0.88; /* of the picture's width or height */

/* Each side of the view is a plane of known slope, pushed in until it touches a vertex. */
struct extent {
    double slope[2], shear[2];
    double most[2], least[2], nearest, furthest;
};

const char *const up_axis_names[] = { "y", "z", "x", "-y", "-z", "-x", NULL };

void up_vector(bool z_up, enum up_axis axis, double up[3])
{
    if (axis == UP_BY_FORMAT)
        axis = z_up ? UP_Z : UP_Y;
    up[0] = up[1] = up[2] = 0;
    up[(axis + 1) % 3] = axis < UP_MINUS_Y ? 1 : -1;
}

void aim_view(struct camera *camera, bool z_up, struct view view)
{
    double up[3], front[3], forward[3], overhead[3];
    up_vector(z_up, view.up, up);
    const double right[3] = { up[0] == 0, 0 - up[0], 0 };
    cross3(front, right, up);
    double turn = fmod(view.azimuth, 360) * M_PI / 180,
           tilt = fmod(view.elevation, 360) * M_PI / 180;
    for (int i = 0; i < 3; i++) {
        double level = cos(turn) * front[i] + sin(turn) * right[i];
        forward[i] = -cos(tilt) * level - sin(tilt) * up[i];
        overhead[i] = cos(tilt) * up[i] - sin(tilt) * level;
    }
    camera_aim(camera, forward, overhead);
}

ALWAYS_INLINE void take_point(struct extent *extent, const struct affine *to_view,
                              const float position[3])
{
    double seen[3] = { position[0], position[1], position[2] };
    affine_point(seen, to_view, seen);
    extent->nearest = MIN(extent->nearest, seen[2]);
    extent->furthest = MAX(extent->furthest, seen[2]);
    for (int i = 0; i < 2; i++) {
        double across = seen[i] + extent->shear[i] * seen[2];
        extent->most[i] = MAX(extent->most[i], across - extent->slope[i] * seen[2]);
        extent->least[i] = MIN(extent->least[i], across + extent->slope[i] * seen[2]);
    }
}

static void take_vertices(struct extent *extent, const struct affine *to_view,
                          const struct mesh *mesh)
{
    struct extent own = *extent;
    bool *used = mesh_used_vertices(mesh);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (used[v])
            take_point(&own, to_view, mesh->positions[v]);
    free(used);
    *extent = own;
}

static void take_box(struct extent *extent, const struct affine *to_view, const float low[3],
                     const float high[3])
{
    for (int k = 0; k < 8; k++)
        take_point(
            extent, to_view,
            (float[]){ (k & 1 ? high : low)[0], (k & 2 ? high : low)[1], (k & 4 ? high : low)[2] });
}

/* An animation is taken in at many times, so that one camera holds all of it. Bounding boxes stand
 * in for vertices where there would be too many of those. */
static void take_scene(struct extent *extent, const struct scene *scene, const struct affine *turn)
{
    enum { TIMES = 32, VERTEX_BUDGET = 1 << 24 };
    size_t vertices = 0;
    for (size_t k = 0; k < scene->instances.count; k++) {
        const struct instance *instance = &scene->instances.items[k];
        const struct geometry *geometry = instance->geometry;
        long times = instance->moves ? MIN(scene->frame_count, TIMES) : 1;
        if (!isfinite(geometry->high[0] - geometry->low[0] + geometry->high[1] - geometry->low[1] +
                      geometry->high[2] - geometry->low[2]))
            continue;
        for (long t = 0; t < times; t++) {
            double frame =
                t ? (double)t * (double)(scene->frame_count - 1) / (double)(times - 1) : 0;
            struct affine to_world = node_transform(scene->graph, instance->node, frame),
                          to_view = affine_compose(turn, &to_world);
            if (instance->faces_camera)
                take_box(extent, &to_view, (float[]){ -1, -1, -1 }, (float[]){ 1, 1, 1 });
            else if (geometry->kind < GEOMETRY_PLANE && vertices < VERTEX_BUDGET)
                take_vertices(extent, &to_view, &geometry->mesh);
            else
                take_box(extent, &to_view, geometry->low, geometry->high);
            vertices += geometry->kind < GEOMETRY_PLANE ? geometry->mesh.vertex_count : 0;
        }
    }
    if (extent->nearest > extent->furthest)
        take_box(extent, turn, (float[]){ -1, -1, -1 }, (float[]){ 1, 1, 1 });
}

/* The eye is where the pair of sides that needs more room meets. A parallel view stands well back,
 * so that a plane under the objects fills it. */
void frame_scene(struct camera *camera, const struct scene *scene, struct view view)
{
    aim_view(camera, scene->z_up, view);
    const int sides[2] = { camera->width, camera->height };
    struct extent extent = { .most = { -INFINITY, -INFINITY },
                             .least = { INFINITY, INFINITY },
                             .nearest = INFINITY,
                             .furthest = -INFINITY };
    for (int i = 0; i < 2; i++) {
        extent.slope[i] = camera->parallel ? 0 : FILL * sides[i] / 2 / camera->K[i][i];
        extent.shear[i] = camera->oblique[i];
    }
    struct affine turn = affine_of(camera->R, (double[3]){ 0 });
    take_scene(&extent, scene, &turn);
    double low[3], high[3], zoom = INFINITY;
    instances_bounds(scene->instances.items, scene->instances.count, low, high);
    double size = hypot(hypot(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
    double eye[3] = { 0, 0,
                      extent.nearest - (size > 0 ? size * (camera->parallel ? 2 : 0.125) : 1) };
    for (int i = 0; i < 2; i++) {
        eye[i] = (extent.most[i] + extent.least[i]) / 2 - extent.shear[i] * eye[2];
        if (camera->parallel)
            zoom = fmin(zoom, FILL * sides[i] / (extent.most[i] - extent.least[i]));
        else
            eye[2] = fmin(eye[2], (extent.least[i] - extent.most[i]) / (2 * extent.slope[i]));
    }
    if (camera->parallel)
        camera->K[0][0] = camera->K[1][1] = isfinite(zoom) ? zoom : 1;
    for (int i = 0; i < 3; i++)
        camera->t[i] = -eye[i];
    if (camera->aperture > 0 && camera->focus == 0)
        camera->focus = (extent.nearest + extent.furthest) / 2 - eye[2];
}
