/* Lighting, at each pixel or at a triangle's corners, and fog. */
#include "raster/surface.h"

/* What a lamp of colour pi makes of a white diffuse and a white specular surface. */
struct response {
    vfloat diffuse, specular;
};

/* Returns the share of the lamp's colour that arrives. */
ALWAYS_INLINE vfloat find_lamp(struct v3 *towards, const struct scene_light *light,
                               const struct projection *view, struct v3 position)
{
    if (light->type == LIGHT_DIRECTIONAL) {
        *towards = v3_scale(v3_splat(light->direction), vsplat(-1));
        return vsplat(1);
    }
    double source[4];
    point_in_view(source, view, light->position);
    struct v3 offset = v3_sub(v3_of_doubles(source), position);
    vfloat length = vsqrt(v3_dot(offset, offset) + 1e-30F),
           r = length * (float)(1 / view->per_unit);
    *towards = v3_scale(offset, 1 / length);
    vfloat share =
        1 / (light->attenuation[0] + r * (light->attenuation[1] + r * light->attenuation[2]));
    if (light->type != LIGHT_SPOT)
        return share;
    vfloat cosine = -v3_dot(*towards, v3_splat(light->direction));
    vfloat edge = vclamp(
        (cosine - light->cos_outer) * (1 / MAX(light->cos_inner - light->cos_outer, 1e-9F)), 0, 1);
    share *= edge * edge * (3 - 2 * edge);
    return light->exponent > 0 ? share * vpow(vclamp(cosine, 1e-9F, 1), vsplat(light->exponent))
                               : share;
}

ALWAYS_INLINE struct response respond(const struct surface *surface,
                                      const struct scene_light *light, struct v3 position,
                                      struct v3 normal, struct v3 to_eye)
{
    const struct scene_material *material = surface->material;
    struct v3 towards;
    vfloat share = find_lamp(&towards, light, &surface->view->pass.view, position);
    vfloat cosine = v3_dot(normal, towards);
    struct response response = { vclamp(cosine, 0, 1) * share, { 0 } };
    if (!surface->facts->is_glossy || !vmask_bits(cosine > 0))
        return response;
    /* The square of the cosine that the lobe goes by is along^2 / square. */
    struct v3 halfway = v3_add(towards, to_eye);
    bool is_phong = material->model == MODEL_PHONG;
    vfloat along = is_phong ? 2 * cosine * v3_dot(normal, to_eye) - v3_dot(towards, to_eye)
                            : v3_dot(normal, halfway);
    vfloat square = is_phong ? vsplat(1) : v3_dot(halfway, halfway);
    vint shines = along * vabs(along) >= surface->facts->lobe_edge * square;
    if (!vmask_bits(shines))
        return response;
    vfloat lobe = vexp2(vmax(
        vlog2(vclamp(along * along / square, 1e-18F, 1)) * (material->shininess / 2), vsplat(-40)));
    lobe = (vfloat)((vint)lobe & shines);
    float gain = material->model >= MODEL_NORMALIZED ? (material->shininess + 8) / 8 : 1;
    response.specular = response.diffuse * lobe * gain;
    return response;
}

static __attribute__((noinline)) struct response respond_at_corners(const struct surface *surface,
                                                                    const struct scene_light *light)
{
    struct response sum = { 0 };
    for (int c = 0; c < 3; c++) {
        struct v3 position = c ? v3_add(surface->corner, surface->edges[c - 1]) : surface->corner;
        struct v3 ray = surface->view->pass.view.parallel ? surface->ray : position;
        struct response own = respond(surface, light, position, v3_unit(surface->corner_normals[c]),
                                      v3_scale(v3_unit(ray), vsplat(-1)));
        vfloat weight = c ? surface->weight[c - 1] : 1 - surface->weight[0] - surface->weight[1];
        sum.diffuse += weight * own.diffuse;
        sum.specular += weight * own.specular;
    }
    return sum;
}

ALWAYS_INLINE struct v3 mapped(const struct surface *surface, struct v3 color, enum map_slot slot)
{
    struct v3 value;
    const struct layer *map = surface->material->maps[slot];
    if (!map || !PER_ISA(sample_map)(surface, map, 1, &value))
        return color;
    return slot == MAP_OCCLUSION ? v3_scale(color, value.x) : v3_mul(color, value);
}

ALWAYS_INLINE struct v3 ambient_light(const struct surface *surface)
{
    const struct ambient *ambient = &surface->view->renderer->shot->ambient_with_environment;
    vfloat skyward = 0.5F + 0.5F * v3_dot(surface->normal, v3_splat(ambient->up));
    struct v3 light = v3_add_scaled(v3_scale(v3_splat(ambient->sky), skyward),
                                    v3_splat(ambient->ground), 1 - skyward);
    return mapped(surface, light, MAP_OCCLUSION);
}

struct gathered {
    bool takes_lamps, takes_shadows;
    struct v3 to_eye, incoming, highlights;
};

ALWAYS_INLINE void begin_gathering(struct gathered *sum, const struct surface *surface)
{
    const struct scene_material *material = surface->material;
    const struct instance *instance = surface->draw->instance;
    bool is_lit = material->model != MODEL_UNLIT;
    v3_set(&sum->highlights, V3_ZERO);
    v3_set(&sum->incoming, is_lit ? ambient_light(surface) : v3_splat((float[]){ 1, 1, 1 }));
    v3_set(&sum->to_eye,
           surface->facts->is_glossy ? v3_scale(v3_unit(surface->ray), vsplat(-1)) : V3_ZERO);
    sum->takes_lamps =
        is_lit && !(material->maps[MAP_LIGHT] &&
                    PER_ISA(sample_map)(surface, material->maps[MAP_LIGHT], 0, &sum->incoming));
    sum->takes_shadows = surface->draw->kind <= OUTLINES && instance->style.receives_shadows &&
                         !instance->faces_camera;
}

ALWAYS_INLINE void gather_lamp(struct gathered *sum, const struct surface *surface,
                               const struct lamp *lamp)
{
    struct response response =
        surface->material->shading == SHADING_GOURAUD && surface->draw->kind <= OUTLINES
            ? respond_at_corners(surface, &lamp->light)
            : respond(surface, &lamp->light, surface->position, surface->normal, sum->to_eye);
    vfloat lit = vsplat((float)M_1_PI);
    if (lamp->map && sum->takes_shadows && vmask_bits(response.diffuse > 0))
        PER_ISA(look_up_shadow)(surface, lamp->map, &lit);
    if (lamp->shadow_bit >= 0 && sum->takes_shadows)
        lit = vselect((surface->shadowed >> lamp->shadow_bit & 1) == 0, lit, vsplat(0));
    struct v3 radiance = v3_scale(v3_splat(lamp->light.color), lit);
    v3_set(&sum->incoming, v3_add_scaled(sum->incoming, radiance, response.diffuse));
    v3_set(&sum->highlights, v3_add_scaled(sum->highlights, radiance, response.specular));
}

void PER_ISA(light_surfaces)(struct surface *const *surfaces, struct v3 *const *colors, int count)
{
    struct gathered sums[BATCH];
    for (int i = 0; i < count; i++)
        begin_gathering(&sums[i], surfaces[i]);
    for (size_t l = 0; count && l < surfaces[0]->view->renderer->lamps.count; l++)
        for (int i = 0; i < count; i++)
            if (sums[i].takes_lamps)
                gather_lamp(&sums[i], surfaces[i], &surfaces[0]->view->renderer->lamps.items[l]);
    for (int i = 0; i < count; i++) {
        const struct surface *surface = surfaces[i];
        const struct scene_material *material = surface->material;
        struct v3 color = mapped(surface, v3_splat(material->emission), MAP_EMISSION);
        if (material->model != MODEL_MIRROR)
            color = v3_add(v3_add(color, v3_mul(surface->diffuse, sums[i].incoming)),
                           v3_mul(mapped(surface, v3_splat(material->specular), MAP_SPECULAR),
                                  sums[i].highlights));
        v3_set(colors[i], color);
        if (surface->facts->reflects && material->model != MODEL_UNLIT)
            PER_ISA(add_reflection)(surface, colors[i]);
    }
}

void PER_ISA(add_fog)(const struct surface *surface, struct v3 *color)
{
    const struct projection *view = &surface->view->pass.view;
    const struct fog *fog = &surface->view->renderer->scene->fog;
    struct v3 way = surface->position;
    if (view->parallel)
        way = v3_scale(surface->ray,
                       v3_dot(way, v3_of_doubles(view->forward)) + (float)view->origin_depth);
    vfloat distance = vsqrt(v3_dot(way, way)) * (float)(1 / view->per_unit);
    vfloat thickness = distance * fog->density;
    if (fog->type == FOG_EXP2)
        thickness *= thickness;
    vfloat clearness = fog->type == FOG_LINEAR
                           ? vclamp((fog->end - distance) / (fog->end - fog->start), 0, 1)
                           : vexp2(vmax(thickness * (float)-M_LOG2E, vsplat(-60)));
    *color = v3_add_scaled(v3_scale(*color, clearness), v3_splat(fog->color), 1 - clearness);
}
