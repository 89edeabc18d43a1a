/* Shadow maps: the nearness of what a light sees. One view is fitted to the things that can cast
 * shadows, or if they surround the light, six make a cube. */
#include "raster/shadow.h"

enum { USUAL_SIDE = 2048, LEAST_SIDE = 256, TEXELS_IN_ALL = 1 << 24 };
static const double WIDEST_SLOPE = 2; /* of one view, from its axis */

static bool is_in_map(const struct renderer *renderer, const struct instance *instance,
                      const struct scene_light *light)
{
    bool any = false;
    for (int first, m = materials_of(instance, &first); m-- > 0 && !any;)
        any = casts_by_map(renderer, first + m);
    return any && may_cast(renderer, instance, light);
}

static struct bounds caster_bounds(const struct renderer *renderer, const struct scene_light *light)
{
    struct bounds all = NO_BOUNDS;
    for (size_t i = 0; i < renderer->shot->instance_count; i++) {
        const struct instance *instance = &renderer->shot->instances[i];
        if (instance->geometry->kind == GEOMETRY_PLANE || !is_in_map(renderer, instance, light))
            continue;
        struct bounds own = mesh_bounds(&instance->geometry->mesh);
        for (int k = 0; k < 8; k++) {
            double corner[3];
            bounds_corner(corner, &own, k);
            affine_point(corner, &instance->to_world, corner);
            bounds_add(&all, corner);
        }
    }
    return all;
}

/* With a focal length of 1. */
static struct camera camera_of_light(const struct scene_light *light, const double forward[3])
{
    struct camera camera = { .width = 1,
                             .height = 1,
                             .parallel = light->type == LIGHT_DIRECTIONAL };
    identity3x3(camera.K);
    double up[3] = { 0 };
    int least = fabs(forward[0]) < fabs(forward[1]) ? 0 : 1;
    up[fabs(forward[least]) < fabs(forward[2]) ? least : 2] = 1;
    if (!camera_aim(&camera, forward, up))
        identity3x3(camera.R);
    camera_move_to(&camera, camera.parallel ? (double[3]){ 0 } : light->position);
    return camera;
}

/* The rectangle of the view that holds the bounds. False if it would be too wide. */
static bool rectangle_around(const struct projection *view, const struct bounds *bounds,
                             double low[2], double high[2])
{
    for (int k = 0; k < 8; k++) {
        double corner[3], at[ROWS];
        bounds_corner(corner, bounds, k);
        rows_at_point(at, view, corner);
        for (int i = 0; i < 2; i++) {
            if (!view->parallel && !(fabs(at[i]) < WIDEST_SLOPE * at[ROW_W]))
                return false;
            low[i] = fmin(k ? low[i] : INFINITY, at[i] / at[ROW_W]);
            high[i] = fmax(k ? high[i] : -INFINITY, at[i] / at[ROW_W]);
        }
    }
    return true;
}

/* Returns the number of faces. */
static int aim_map(struct projection *view, double low[2], double high[2],
                   const struct scene_light *light, const struct bounds *casters)
{
    double axis[3] = { light->direction[0], light->direction[1], light->direction[2] }, center[3];
    bounds_center(center, casters);
    for (int i = 0; i < 3; i++)
        center[i] = light->type == LIGHT_DIRECTIONAL ? axis[i] : center[i] - light->position[i];
    struct camera camera = camera_of_light(light, center);
    *view = projection_of(&camera, casters);
    if (view->parallel) /* nothing lies behind a distant light */
        memcpy(view->rows[ROW_CLIP], view->rows[ROW_SECOND_CLIP], sizeof *view->rows);
    bool fits = rectangle_around(view, casters, low, high);
    double cone = light->type == LIGHT_SPOT && light->cos_outer > 0 ? tanf(acosf(light->cos_outer))
                                                                    : INFINITY;
    bool by_cone =
        cone < WIDEST_SLOPE && (!fits || 4 * cone * cone < (high[0] - low[0]) * (high[1] - low[1]));
    if (fits && !by_cone)
        return 1;
    camera = camera_of_light(light, by_cone ? axis : (double[3]){ 0 });
    *view = projection_of(&camera, casters);
    high[0] = high[1] = by_cone ? cone : 1;
    low[0] = low[1] = -high[0];
    return by_cone ? 1 : 6;
}

/* A face sees (s p[k + 1], p[k + 2], s p[k]) as the +z face sees p, for its axis k and sign s. */
static struct projection cube_face(const struct projection *view, int face)
{
    struct projection turned = *view;
    for (int i = 0; i < 3; i++) {
        int from = (face / 2 + 1 + i) % 3, sign = face % 2 && i != 1 ? -1 : 1;
        for (int row = 0; row < ROWS; row++)
            turned.rows[row][from] = sign * view->rows[row][i];
        for (int j = 0; j < 4; j++)
            turned.unproject[from][j] = (float)sign * view->unproject[i][j];
    }
    return turned;
}

static void draw_faces(struct shadow_map *map, const struct renderer *renderer)
{
    struct view view = { .renderer = renderer };
    struct sample_pattern center = sample_pattern_of(NULL);
    struct pixel_box all = { 0, 0, map->size - 1, map->size - 1 };
    for (int face = 0; face < map->face_count; face++) {
        struct projection projection =
            map->face_count > 1 ? cube_face(&map->view, face) : map->view;
        pass_begin(&view.pass, &projection, all, &center);
        for (size_t i = 0; i < renderer->shot->instance_count; i++) {
            const struct instance *instance = &renderer->shot->instances[i];
            if (is_in_map(renderer, instance, &map->light) &&
                pass_add(&view.pass, instance, NULL, NULL))
                view.treatments |= treatments_of(renderer, instance);
        }
        pass_finish(&view.pass);
        struct plane_job job = { &view, all, map->nearness + (size_t)face * map->size * map->size,
                                 center };
        scan_bands(all, ISA_PICK(find_nearness_band), &job);
    }
    view_free(&view);
}

void update_shadow_map(struct shadow_map *map, const struct renderer *renderer,
                       const struct scene_light *light, int map_count)
{
    const struct render_settings *settings = &renderer->settings;
    if (map->nearness && renderer->is_still && !settings->shadow_warp &&
        has_same_place(&map->light, light))
        return;
    buffer_free(map->nearness);
    const struct shadow_settings *own = &light->shadow;
    *map = (struct shadow_map){
        .light = *light,
        .size = MIN(own->map_size > 0 ? own->map_size : settings->shadow_size, MAX_SHADOW_SIDE),
        .bias = own->bias >= 0 ? own->bias : (float)settings->shadow_bias,
        .softness = fminf(own->softness >= 0 ? own->softness : (float)settings->shadow_softness,
                          MAX_SHADOW_SOFTNESS),
    };
    struct bounds casters = caster_bounds(renderer, light);
    if (!(casters.low[0] <= casters.high[0]))
        return;
    double low[2], high[2];
    map->face_count = aim_map(&map->view, low, high, light, &casters);
    if (!map->size)
        for (map->size = USUAL_SIDE;
             map->size > LEAST_SIDE &&
             (int64_t)map->size * map->size * map->face_count * map_count > TEXELS_IN_ALL;)
            map->size /= 2;
    /* The filter stays inside the map, and the margin of a fitted one is clear. */
    int margin = 2 * (int)ceilf(map->softness) + 6;
    map->size = MAX(map->size, 3 * margin);
    map->view.width = map->view.height = map->size;
    fit_shadow_view(&map->view, low, high, margin,
                    settings->shadow_warp && map->face_count == 1 ? renderer : NULL, &casters);
    for (int i = 0; i < 4 * ROW_CLIP; i++)
        map->rows[i / 4][i % 4] = (float)map->view.rows[i / 4][i % 4];
    map->nearness = buffer_alloc((size_t)map->face_count * map->size * map->size * sizeof(float));
    draw_faces(map, renderer);
}
