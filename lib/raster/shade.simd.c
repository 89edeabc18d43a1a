/* Shading a batch of fragments. A vector is shaded for one draw and one material at a time, so that
 * all its parameters are scalars; fragments from mixed vectors are first sorted into such groups.
 */
#include "raster/fragments.h"
#include "raster/surface.h"

struct group {
    const struct draw *draw; /* NULL for the sky */
    int material;
};

static void shade_surface(struct surface *surface, struct v3 *color)
{
    const struct scene_material *material = surface->material;
    if (surface->draw->kind > OUTLINES) {
        PER_ISA(shade_marks)(surface, color);
    } else {
        PER_ISA(locate)(surface);
        PER_ISA(find_color)(surface);
        if (material->model != MODEL_UNLIT)
            PER_ISA(find_normal)(surface);
        if (material->model != MODEL_UNLIT && material->maps[MAP_NORMAL])
            PER_ISA(bend_normal)(surface);
        PER_ISA(light_surface)(surface, color);
        if (surface->draw->instance->style.draw == DRAW_WIREFRAME)
            PER_ISA(draw_wires)(surface, color);
    }
    if (surface->view->renderer->scene->fog.type != FOG_NONE)
        PER_ISA(add_fog)(surface, color);
}

/* The LANES fragments from `first` on. */
static void shade_vector(const struct view *view, struct group group, struct fragments *fragments,
                         int first)
{
    struct surface surface;
    struct v3 color;
    surface.x = vload(fragments->x + first);
    surface.y = vload(fragments->y + first);
    if (group.draw) {
        surface_begin(&surface, view, group.draw, group.material);
        surface.index =
            (vint)vload((const float *)fragments->primitive + first) - (int32_t)group.draw->first;
        surface.is_one_primitive = !vmask_bits(surface.index != surface.index[0]);
        surface.shadowed = (vint)vload((const float *)fragments->shadowed + first);
        shade_surface(&surface, &color);
    } else {
        surface.view = view;
        surface.alpha = vsplat(1);
        PER_ISA(find_ray)(&surface);
        color = surface.ray;
        PER_ISA(look_up_environment)(view->renderer->scene->environment, &color);
    }
    vstore(fragments->color[0] + first, color.x);
    vstore(fragments->color[1] + first, color.y);
    vstore(fragments->color[2] + first, color.z);
    vstore(fragments->color[3] + first, surface.alpha);
}

ALWAYS_INLINE struct group group_of(const struct pass *pass, struct group last, int32_t primitive)
{
    if (primitive == SKY)
        return (struct group){ NULL, 0 };
    const struct draw *draw = draw_of(pass, last.draw ? last.draw : pass->draws.items, primitive);
    return (struct group){ draw, material_at(draw, primitive) };
}

ALWAYS_INLINE bool is_one_group(struct group group, const int32_t *primitives)
{
    vint all = (vint)vload((const float *)primitives);
    if (!vmask_bits(all != primitives[0]))
        return true;
    const struct draw *draw = group.draw;
    if (!draw ||
        vmask_bits((all < (int32_t)draw->first) | (all >= (int32_t)(draw->first + draw->count))))
        return false;
    const uint32_t *materials = draw->mesh->material_of;
    if (!materials || draw->kind > OUTLINES || draw->instance->style.material >= 0)
        return true;
    uint32_t differences = 0;
    UNROLLED_FOR (int lane = 1; lane < LANES; lane++)
        differences |=
            materials[primitives[lane] - draw->first] ^ materials[primitives[0] - draw->first];
    return !differences;
}

/* By way of the spare vector at the end of the arrays. */
static void shade_scattered(const struct view *view, struct group group,
                            struct fragments *fragments, const int16_t *members, int count)
{
    for (int lane = 0; lane < LANES; lane++) {
        int from = members[MIN(lane, count - 1)], to = MAX_FRAGMENTS + lane;
        fragments->primitive[to] = fragments->primitive[from];
        fragments->shadowed[to] = fragments->shadowed[from];
        fragments->x[to] = fragments->x[from];
        fragments->y[to] = fragments->y[from];
    }
    shade_vector(view, group, fragments, MAX_FRAGMENTS);
    for (int lane = 0; lane < count; lane++)
        UNROLLED_FOR (int c = 0; c < 4; c++)
            fragments->color[c][members[lane]] = fragments->color[c][MAX_FRAGMENTS + lane];
}

void PER_ISA(shade_fragments)(const struct view *view, struct fragments *fragments)
{
    enum { QUEUES = 32 };
    struct queue {
        struct group group;
        int16_t members[LANES];
    } queues[QUEUES];
    uint8_t lengths[QUEUES] = { 0 };
    struct group group = { 0 };
    for (int first = 0; first < fragments->count; first += LANES) {
        group = group_of(&view->pass, group, fragments->primitive[first]);
        if (is_one_group(group, fragments->primitive + first)) {
            shade_vector(view, group, fragments, first);
            continue;
        }
        for (int i = first; i < MIN(first + LANES, fragments->count); i++) {
            group = group_of(&view->pass, group, fragments->primitive[i]);
            size_t slot =
                group.draw
                    ? (5 * (group.draw - view->pass.draws.items) + group.material + 1) % QUEUES
                    : 0;
            struct queue *queue = &queues[slot];
            if (lengths[slot] && (lengths[slot] == LANES || queue->group.draw != group.draw ||
                                  queue->group.material != group.material)) {
                shade_scattered(view, queue->group, fragments, queue->members, lengths[slot]);
                lengths[slot] = 0;
            }
            queue->group = group;
            queue->members[lengths[slot]++] = (int16_t)i;
        }
    }
    for (int slot = 0; slot < QUEUES; slot++)
        if (lengths[slot])
            shade_scattered(view, queues[slot].group, fragments, queues[slot].members,
                            lengths[slot]);
}
