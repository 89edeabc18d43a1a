/* What a mirror shows: its own image of the scene, or a map by direction. */
#include "raster/surface.h"

/* Directions go in, and radiance comes out. */
static void look_up_environment(const struct environment *environment, struct v3 *direction)
{
    struct v3 unit = v3_unit(*direction);
    unit = v3_select(v3_dot(unit, unit) > 0.5F, unit, v3_splat((float[]){ 0, 1, 0 }));
    for (int lane = 0; lane < LANES; lane++) {
        float radiance[3];
        environment_radiance(environment, (float[]){ unit.x[lane], unit.y[lane], unit.z[lane] },
                             radiance);
        direction->x[lane] = radiance[0];
        direction->y[lane] = radiance[1];
        direction->z[lane] = radiance[2];
    }
}

static bool is_part(const struct surface *surface, const struct part *part)
{
    return part->instance == surface->draw->instance && part->material == surface->material_index;
}

static struct v3 mirror_pixels(const struct surface *surface, const struct mirror_image *image)
{
    struct pixel_box box = image->window;
    vint x = vtruncate(vclamp(surface->x + 0.5F, (float)box.left, (float)box.right)) - box.left,
         y = vtruncate(vclamp(surface->y + 0.5F, (float)box.top, (float)box.bottom)) - box.top;
    const float *at[LANES];
    for (int lane = 0; lane < LANES; lane++)
        at[lane] = (const float *)image->light->row[y[lane]] + 3 * x[lane];
    return v3_gather(at);
}

static struct v3 light_in_mirror(const struct surface *surface)
{
    const struct view *view = surface->view;
    const struct renderer *renderer = view->renderer;
    for (size_t i = 0; i < view->mirrors.count; i++)
        if (is_part(surface, view->mirrors.items[i].part))
            return mirror_pixels(surface, &view->mirrors.items[i]);
    const struct environment *map = surface->material->reflection_map;
    for (size_t i = 0; i < renderer->reflectors.parts.count && !map; i++)
        if (is_part(surface, &renderer->reflectors.parts.items[i]))
            map = renderer->reflectors.parts.items[i].surroundings;
    map = map ? map : renderer->scene->environment;
    if (!map)
        return v3_splat(renderer->backdrop);
    struct v3 light =
        v3_add_scaled(surface->ray, surface->normal, -2 * v3_dot(surface->ray, surface->normal));
    look_up_environment(map, &light);
    return light;
}

void PER_ISA(add_reflection)(const struct surface *surface, struct v3 *color)
{
    *color = v3_add(*color, v3_mul(v3_splat(surface->material->reflect), light_in_mirror(surface)));
}

void PER_ISA(shade_sky)(struct surface *surface, struct v3 *color)
{
    PER_ISA(find_ray)(surface);
    surface->alpha = vsplat(1);
    *color = surface->ray;
    look_up_environment(surface->view->renderer->scene->environment, color);
}
