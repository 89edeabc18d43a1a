/* Clear surfaces: blended in a given order, or peeled. Where one lies in the plane of an opaque
 * surface, it shows. */
#include "raster/fragments.h"

/* What lies behind this much alpha cannot change a 16-bit sample. */
static const float OPAQUE_ENOUGH = 1 - 1e-6F;

ALWAYS_INLINE vint before_opaque(const struct tile *tile, const struct patch *patch, int sample)
{
    vfloat opaque = ((const vfloat *)tile->nearness)[sample * TILE_BLOCKS + patch->block];
    return patch->covered[sample] & (patch->nearness[sample] + patch->slack > opaque);
}

static void blend_patch(void *context, struct patch *patch)
{
    struct tile_light *light = context;
    for (int s = 0; s < light->tile.pattern->count; s++)
        patch->covered[s] = before_opaque(&light->tile, patch, s);
    PER_ISA(add_patch)(light, patch);
}

struct peeling {
    const struct tile *tile;
    vfloat *nearness, *last_nearness;
    vint *owners, *last_owners;
    bool goes_deeper; /* the primitive has samples behind the layer so far */
};

/* Keeps the nearest sample behind the last layer. At one depth the earlier primitive is in front.
 */
static void peel_patch(void *context, struct patch *patch)
{
    struct peeling *peeling = context;
    vint primitive = (vint){ 0 } + (int32_t)patch->primitive, any = { 0 };
    for (int s = 0; s < peeling->tile->pattern->count; s++) {
        int at = s * TILE_BLOCKS + patch->block;
        vfloat nearness = patch->nearness[s], last = peeling->last_nearness[at];
        vint behind =
            before_opaque(peeling->tile, patch, s) &
            ((nearness < last) | ((nearness == last) & (primitive > peeling->last_owners[at])));
        vint wins = behind & (nearness > peeling->nearness[at]);
        peeling->nearness[at] = vselect(wins, nearness, peeling->nearness[at]);
        peeling->owners[at] = vselect_int(wins, primitive, peeling->owners[at]);
        any |= behind;
    }
    peeling->goes_deeper |= vmask_bits(any) != 0;
}

static void close_opaque_samples(const struct tile_light *light, float *last_nearness)
{
    int count = light->tile.pattern->count;
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++)
        for (int s = 0; s < count; s++)
            if (light->front[pixel * count + s][3] > OPAQUE_ENOUGH)
                last_nearness[s * TILE_PIXELS + plane_index(pixel)] = -INFINITY;
}

/* Front to back, for as many layers as the tile has. A primitive that is used up leaves the list.
 */
static void peel(struct tile_light *light, struct primitive_list list)
{
    size_t bytes = tile_bytes(&light->tile), samples = bytes / sizeof(float);
    NEED_PLANES(light, light->front, 4);
    for (int i = 0; i < 2; i++) {
        NEED_PLANES(light, light->layer_nearness[i], 1);
        NEED_PLANES(light, light->layer_primitives[i], 1);
    }
    memset(light->front, 0, 4 * bytes);
    memset(light->layer_primitives[1], 0, bytes);
    for (size_t i = 0; i < samples; i++)
        light->layer_nearness[1][i] = INFINITY;
    for (int layer = 0; list.count; layer++) {
        struct tile planes = light->tile;
        planes.nearness = light->layer_nearness[layer % 2];
        planes.primitives = light->layer_primitives[0];
        memset(planes.nearness, FAR_AWAY_BYTE, bytes);
        memset(planes.primitives, NOTHING, bytes);
        struct peeling peeling = { &light->tile,
                                   (vfloat *)planes.nearness,
                                   (vfloat *)light->layer_nearness[(layer + 1) % 2],
                                   (vint *)planes.primitives,
                                   (vint *)light->layer_primitives[1],
                                   false };
        struct scan scan;
        PER_ISA(scan_begin)(&scan, &light->tile, &light->tile.view->pass, peel_patch, &peeling);
        size_t kept = 0;
        for (size_t i = 0; i < list.count; i++) {
            peeling.goes_deeper = false;
            PER_ISA(scan_primitive)(&scan, list.items[i]);
            list.items[kept] = list.items[i];
            kept += peeling.goes_deeper;
        }
        list.count = kept;
        if (!kept)
            break;
        memcpy(peeling.last_owners, planes.primitives, bytes);
        PER_ISA(shade_layer)(light, &planes, UNDER);
        if (layer % 4 == 3)
            close_opaque_samples(light, planes.nearness);
    }
    for (size_t i = 0; i < samples; i++)
        light->samples[i] = light->front[i] + (1 - light->front[i][3]) * light->samples[i];
}

void PER_ISA(draw_clear)(struct tile_light *light, struct primitive_list list,
                         const struct band_order *order)
{
    const struct view *view = light->tile.view;
    if (view->renderer->settings.transparency != TRANSPARENCY_PEEL) {
        struct scan scan;
        PER_ISA(scan_begin)(&scan, &light->tile, &view->pass, blend_patch, light);
        light->merge = OVER;
        PER_ISA(scan_in_order)(&scan, order);
        PER_ISA(flush_fragments)(light);
        size_t kept = 0; /* lines and points, which are in no order */
        for (size_t i = 0; i < list.count; i++)
            if (search_draws(&view->pass, list.items[i])->kind != TRIANGLES)
                list.items[kept++] = list.items[i];
        list.count = kept;
    }
    if (list.count)
        peel(light, list);
}
