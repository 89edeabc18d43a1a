#include "raster/shadow.h"

#include "base/fail.h"

void light_point(double point[4], const struct scene_light *light)
{
    point[3] = light->type != LIGHT_DIRECTIONAL;
    for (int i = 0; i < 3; i++)
        point[i] = point[3] ? light->position[i] : -light->direction[i];
}

static bool is_floor(const struct renderer *renderer, const struct instance *instance,
                     const struct scene_light *light)
{
    const struct mesh *mesh = &instance->geometry->mesh;
    int axis = 0;
    while (axis < 3 && mesh->low[axis] < mesh->high[axis])
        axis++;
    if (axis == 3 || (renderer->has_endless_plane && instance->geometry->kind != GEOMETRY_PLANE))
        return false;
    double normal_matrix[3][3], plane[4], point[4], center[3];
    affine_normal_matrix(normal_matrix, &instance->to_world);
    for (int i = 0; i < 3; i++) {
        plane[i] = normal_matrix[i][axis];
        point[i] = i == axis ? mesh->low[i] : 0;
    }
    normalize3(plane);
    affine_point(point, &instance->to_world, point);
    plane[3] = -dot3(plane, point);
    light_point(point, light);
    double side = dot4(plane, point) < 0 ? -1 : 1,
           slack = 1e-5 * bounds_center(center, &renderer->bounds);
    for (int i = 0; i < 8; i++) {
        bounds_corner(point, &renderer->bounds, i);
        if (side * height_over(plane, point) < -slack)
            return false;
    }
    return true;
}

bool may_cast(const struct renderer *renderer, const struct instance *instance,
              const struct scene_light *light)
{
    const struct pipeline_state *state = instance->style.pipeline;
    if (state && !(state->writes_color[0] || state->writes_color[1] || state->writes_color[2]))
        return false;
    return instance->style.casts_shadows && primitive_kind_of(instance) == TRIANGLES &&
           !is_floor(renderer, instance, light);
}

static void prepare_maps(struct renderer *renderer, int casting)
{
    while (renderer->maps.count < renderer->lamps.count)
        *LIST_ADD(renderer->maps) = xcalloc(1, sizeof(struct shadow_map));
    for (size_t i = 0; i < renderer->lamps.count; i++) {
        struct lamp *lamp = &renderer->lamps.items[i];
        if (!lamp->light.shadow.casts)
            continue;
        update_shadow_map(renderer->maps.items[i], renderer, &lamp->light, casting);
        lamp->map = renderer->maps.items[i]->face_count ? renderer->maps.items[i] : NULL;
    }
}

void prepare_shadows(struct renderer *renderer)
{
    int method = renderer->settings.shadows, casting = 0;
    for (size_t i = 0; i < renderer->lamps.count; i++) {
        struct lamp *lamp = &renderer->lamps.items[i];
        if (method != SHADOWS_MAP && lamp->light.shadow.casts)
            lamp->shadow_bit = casting;
        casting += lamp->light.shadow.casts;
    }
    if (method == SHADOWS_MAP || renderer->has_varying_alpha)
        prepare_maps(renderer, casting);
    if (method == SHADOWS_MAP)
        return;
    if (casting > MAX_STENCIL_LAMPS)
        fail_at(renderer->scene->name, 0,
                "%d lights cast shadows, and this method takes %d; use --shadows map", casting,
                MAX_STENCIL_LAMPS);
    if (method == SHADOWS_PLANAR) {
        find_floors(renderer);
        return;
    }
    if (!renderer->volumes)
        renderer->volumes = volumes_new(renderer);
    volumes_update(renderer->volumes, renderer);
}

void add_stencil_shadows(struct view *view)
{
    const struct renderer *renderer = view->renderer;
    for (size_t i = 0; i < renderer->lamps.count; i++) {
        const struct lamp *lamp = &renderer->lamps.items[i];
        if (lamp->shadow_bit < 0)
            continue;
        if ((size_t)lamp->shadow_bit == view->stencils.count)
            *LIST_ADD(view->stencils) = (struct stencil_pass){ 0 };
        struct stencil_pass *stencil = &view->stencils.items[lamp->shadow_bit];
        pass_begin(&stencil->pass, &view->pass.view, view->pass.window, &view->pass.pattern);
        if (renderer->settings.shadows == SHADOWS_PLANAR)
            add_planar_shadows(stencil, view, lamp);
        else
            add_volumes(stencil, view, lamp);
        pass_finish(&stencil->pass);
    }
}

void free_shadows(struct renderer *renderer)
{
    for (size_t i = 0; i < renderer->maps.count; i++) {
        buffer_free(renderer->maps.items[i]->nearness);
        free(renderer->maps.items[i]);
    }
    free(renderer->maps.items);
    free(renderer->floors.parts.items);
    volumes_free(renderer->volumes);
}
