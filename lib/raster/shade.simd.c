/* Shading a batch of fragments. A vector is shaded for one draw and one material at a time, so that
 * all its parameters are scalars; fragments from mixed vectors are first sorted into such groups.
 */
#include "raster/fragments.h"
#include "raster/surface.h"

struct group {
    const struct draw *draw; /* NULL for the sky */
    int material;
};

/* Each stage is one long chain of dependent operations. Run on several vectors in turn, the chains
 * overlap in the processor. */
struct batch {
    const struct view *view;
    struct fragments *fragments;
    int count;
    struct surface surfaces[BATCH];
    struct v3 colors[BATCH];
    struct members {
        int count; /* or 0 for LANES in a row from the first */
        int16_t at[LANES];
    } members[BATCH];
};

static void shade_surfaces(struct batch *batch)
{
    struct surface *faces[BATCH];
    struct v3 *colors[BATCH];
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        struct surface *surface = &batch->surfaces[i];
        if (!surface->draw) {
            PER_ISA(shade_sky)(surface, &batch->colors[i]);
        } else if (surface->draw->kind > OUTLINES) {
            PER_ISA(shade_marks)(surface, &batch->colors[i]);
        } else {
            PER_ISA(locate)(surface);
            faces[count] = surface;
            colors[count++] = &batch->colors[i];
        }
    }
    for (int i = 0; i < count; i++)
        if (faces[i]->material->model != MODEL_UNLIT)
            PER_ISA(find_normal)(faces[i]);
    for (int i = 0; i < count; i++) {
        PER_ISA(find_color)(faces[i]);
        if (faces[i]->material->maps[MAP_NORMAL] && faces[i]->material->model != MODEL_UNLIT)
            PER_ISA(bend_normal)(faces[i]);
    }
    PER_ISA(light_surfaces)(faces, colors, count);
    for (int i = 0; i < count; i++)
        if (faces[i]->draw->instance->style.draw == DRAW_WIREFRAME)
            PER_ISA(draw_wires)(faces[i], colors[i]);
    for (int i = 0; i < batch->count && batch->view->renderer->scene->fog.type != FOG_NONE; i++)
        if (batch->surfaces[i].draw)
            PER_ISA(add_fog)(&batch->surfaces[i], &batch->colors[i]);
}

static void finish_batch(struct batch *batch)
{
    shade_surfaces(batch);
    for (int i = 0; i < batch->count; i++) {
        const struct members *members = &batch->members[i];
        const vfloat *color[4] = { &batch->colors[i].x, &batch->colors[i].y, &batch->colors[i].z,
                                   &batch->surfaces[i].alpha };
        if (!members->count)
            UNROLLED_FOR (int c = 0; c < 4; c++)
                vstore(batch->fragments->color[c] + members->at[0], *color[c]);
        for (int lane = 0; lane < members->count; lane++)
            UNROLLED_FOR (int c = 0; c < 4; c++)
                batch->fragments->color[c][members->at[lane]] = (*color[c])[lane];
    }
    batch->count = 0;
}

ALWAYS_INLINE vfloat load_members(const void *array, const struct members *members)
{
    if (!members->count)
        return vload((const float *)array + members->at[0]);
    vint values = { 0 };
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++) {
        int32_t value;
        memcpy(&value, (const int32_t *)array + members->at[lane < members->count ? lane : 0],
               sizeof value);
        values[lane] = value;
    }
    return (vfloat)values;
}

ALWAYS_INLINE void add_to_batch(struct batch *batch, struct group group,
                                const struct members *members)
{
    const struct fragments *fragments = batch->fragments;
    struct surface *surface = &batch->surfaces[batch->count];
    batch->members[batch->count] = *members;
    surface_begin(surface, batch->view, group.draw, group.material);
    surface->x = load_members(fragments->x, members);
    surface->y = load_members(fragments->y, members);
    surface->shadowed = (vint)load_members(fragments->shadowed, members);
    surface->index = (vint)load_members(fragments->primitive, members) -
                     (int32_t)(group.draw ? group.draw->first : 0);
    surface->is_one_primitive = !vmask_bits(surface->index != surface->index[0]);
    if (++batch->count == BATCH)
        finish_batch(batch);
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

struct queue {
    struct group group;
    struct members members;
};

static __attribute__((noinline)) void empty_queue(struct batch *batch, struct queue *queue)
{
    add_to_batch(batch, queue->group, &queue->members);
    queue->members.count = 0;
}

void PER_ISA(shade_fragments)(const struct view *view, struct fragments *fragments)
{
    enum { QUEUES = 32 };
    struct queue queues[QUEUES];
    for (int slot = 0; slot < QUEUES; slot++)
        queues[slot].members.count = 0;
    struct batch batch;
    batch.view = view;
    batch.fragments = fragments;
    batch.count = 0;
    struct group group = { 0 };
    for (int first = 0; first < fragments->count; first += LANES) {
        group = group_of(&view->pass, group, fragments->primitive[first]);
        if (is_one_group(group, fragments->primitive + first)) {
            add_to_batch(&batch, group, &(struct members){ 0, { (int16_t)first } });
            continue;
        }
        for (int i = first; i < MIN(first + LANES, fragments->count); i++) {
            group = group_of(&view->pass, group, fragments->primitive[i]);
            size_t hash =
                group.draw ? 5 * (group.draw - view->pass.draws.items) + group.material + 1 : 0;
            struct queue *queue = &queues[hash % QUEUES];
            if (queue->members.count &&
                (queue->members.count == LANES || queue->group.draw != group.draw ||
                 queue->group.material != group.material))
                empty_queue(&batch, queue);
            queue->group = group;
            queue->members.at[queue->members.count++] = (int16_t)i;
        }
    }
    for (int slot = 0; slot < QUEUES; slot++)
        if (queues[slot].members.count)
            empty_queue(&batch, &queues[slot]);
    finish_batch(&batch);
}
