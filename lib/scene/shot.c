/* A scene flattened at one frame. */
#include "scene/graph.h"

static void widen(double low[3], double high[3], const struct geometry *geometry,
                  const struct affine *map)
{
    double from[3], to[3];
    geometry_bounds(geometry, map, from, to);
    for (int i = 0; i < 3; i++)
        if (!isfinite(to[i] - from[i]))
            return;
    for (int i = 0; i < 3; i++) {
        low[i] = fmin(low[i], from[i]);
        high[i] = fmax(high[i], to[i]);
    }
}

void instances_bounds(const struct instance *instances, size_t count, double low[3], double high[3])
{
    for (int i = 0; i < 3; i++) {
        low[i] = INFINITY;
        high[i] = -INFINITY;
    }
    for (size_t i = 0; i < count; i++)
        widen(low, high, instances[i].geometry, &instances[i].to_world);
    for (int i = 0; i < 3; i++)
        if (low[i] > high[i])
            low[i] = high[i] = 0;
}

/* Keeps the place and the size, and an upright one's own y axis. */
static struct affine turned_to_eye(struct affine map, enum facing facing,
                                   const struct camera *camera)
{
    double axes[3][3], sizes[3], eye[3], towards[3];
    camera_position(camera, eye);
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++)
            axes[j][i] = map.m[i][j];
        sizes[j] = normalize3(axes[j]);
        towards[j] = camera->parallel ? -camera->R[2][j] : eye[j] - map.m[j][3];
    }
    for (int i = 0; facing == FACING_EYE && i < 3; i++)
        axes[1][i] = -camera->R[1][i];
    cross3(axes[0], axes[1], towards);
    if (!(normalize3(axes[0]) > 0) || !(normalize3(towards) > 0))
        return map;
    if (facing == FACING_EYE)
        cross3(axes[1], towards, axes[0]);
    cross3(axes[2], axes[0], axes[1]);
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            map.m[i][j] = axes[j][i] * sizes[j];
    return map;
}

struct affine shot_transform_at(const struct shot *shot, size_t instance, double delay)
{
    const struct instance *resting = &shot->scene->instances.items[instance];
    if (!resting->moves)
        return resting->to_world;
    const struct scene_graph *graph = shot->scene->graph;
    struct affine map = node_transform(graph, resting->node, (double)shot->frame + delay);
    if (!resting->faces_camera)
        return map;
    struct camera camera = camera_between(&shot->camera, &shot->next_camera, delay);
    return turned_to_eye(map, graph->nodes.items[resting->node].facing, &camera);
}

static void to_floats(float out[3], const double v[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = (float)v[i];
}

/* The first edge is level, unless the light faces straight up or down. */
static void find_edges(double edges[2][3], const struct light_rig *rig, const double direction[3])
{
    cross3(edges[0], (double[]){ 0, 1, 0 }, direction);
    if (normalize3(edges[0]) < 1e-9)
        memcpy(edges[0], (double[]){ 1, 0, 0 }, sizeof edges[0]);
    cross3(edges[1], direction, edges[0]);
    for (int e = 0; e < 2; e++)
        for (int i = 0; i < 3; i++)
            edges[e][i] = rig->size[e] > 0 ? rig->size[e] * edges[e][i] : rig->light.edges[e][i];
}

static struct scene_light light_at(const struct scene_graph *graph, const struct light_rig *rig,
                                   double frame)
{
    struct scene_light light = rig->light;
    struct affine map = node_transform(graph, rig->node, frame);
    struct track_key color = track_at(&rig->color, frame), place = track_at(&rig->position, frame);
    struct track_key aim = track_at(&rig->aim, frame);
    double *direction = aim.values, edges[2][3];
    for (int i = 0; i < 3; i++) {
        light.color[i] *= (float)fmax(color.values[i], 0);
        direction[i] -= rig->aims_at_target ? place.values[i] : 0;
    }
    if (!(normalize3(direction) > 0))
        direction[1] = -1;
    find_edges(edges, rig, direction);
    affine_point(light.position, &map, place.values);
    affine_vector(direction, &map, direction);
    if (light.type == LIGHT_AREA) {
        int first = affine_determinant(&map) < 0; /* a mirror would turn it to face backwards */
        for (int e = 0; e < 2; e++) {
            affine_vector(edges[e], &map, edges[e]);
            to_floats(light.edges[e ^ first], edges[e]);
        }
        cross3(direction, edges[first], edges[!first]);
    }
    normalize3(direction);
    to_floats(light.direction, direction);
    return light;
}

/* `from` is in camera axes: right, down, ahead. */
static struct scene_light studio_light(const struct camera *camera, double from[3], double strength)
{
    struct scene_light light = { .type = LIGHT_DIRECTIONAL, .shadow = { true, -1, -1, -1 } };
    normalize3(from);
    for (int i = 0; i < 3; i++) {
        light.direction[i] =
            (float)-dot3(from, (double[]){ camera->R[0][i], camera->R[1][i], camera->R[2][i] });
        light.color[i] = (float)(M_PI * strength);
    }
    return light;
}

/* A key, a fill and soft ambient light that move with the camera, so no view is in the dark.
 * A white surface comes out just under full scale at its brightest. */
static void light_studio(struct shot *shot)
{
    shot->lights[0] = studio_light(&shot->camera, (double[]){ -0.55, -0.6, -0.6 }, 0.74);
    shot->lights[1] = studio_light(&shot->camera, (double[]){ 0.8, 0.1, -0.55 }, 0.2);
    shot->light_count = 2;
    shot->studio_lit = true;
    for (int i = 0; i < 3; i++) {
        shot->ambient.sky[i] = 0.2F;
        shot->ambient.ground[i] = 0.05F;
        shot->ambient.up[i] = (float)-shot->camera.R[1][i];
    }
}

static void place_lights(struct shot *shot)
{
    const struct scene_graph *graph = shot->scene->graph;
    shot->lights = xcalloc(graph->lights.count + 2, sizeof *shot->lights);
    shot->ambient.up[1] = 1;
    for (size_t i = 0; i < graph->lights.count; i++) {
        const struct light_rig *rig = &graph->lights.items[i];
        struct scene_light light = light_at(graph, rig, (double)shot->frame);
        if (light.type != LIGHT_AMBIENT)
            shot->lights[shot->light_count++] = light;
        for (int c = 0; light.type == LIGHT_AMBIENT && c < 3; c++) {
            shot->ambient.sky[c] += light.color[c];
            shot->ambient.ground[c] += rig->has_ground ? rig->ground[c] : light.color[c];
        }
    }
    if (!graph->is_lit)
        light_studio(shot);
    shot->ambient_with_environment = shot->scene->environment
                                         ? ambient_sum(&shot->ambient, &graph->environment_ambient)
                                         : shot->ambient;
}

struct shot shot_new(const struct scene *scene, long frame, const struct camera *camera,
                     const struct camera *next_camera)
{
    struct shot shot = { .scene = scene,
                         .frame = frame,
                         .camera = *camera,
                         .next_camera = next_camera ? *next_camera : *camera,
                         .instances =
                             xcalloc(MAX(scene->instances.count, 1), sizeof(struct instance)),
                         .instance_count = scene->instances.count };
    shot.closing_camera = camera_between(camera, &shot.next_camera, camera->shutter);
    for (size_t i = 0; i < shot.instance_count; i++) {
        struct instance *instance = &shot.instances[i];
        *instance = scene->instances.items[i];
        instance->to_world = shot_transform_at(&shot, i, 0);
        instance->next_to_world = shot_transform_at(&shot, i, 1);
        instance->mirrored = affine_determinant(&instance->to_world) < 0;
        shot.moves |= instance->moves;
    }
    instances_bounds(shot.instances, shot.instance_count, shot.low, shot.high);
    place_lights(&shot);
    return shot;
}

void shot_free(struct shot *shot)
{
    free(shot->instances);
    free(shot->lights);
}
