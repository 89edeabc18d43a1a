/* Samples become fragments, which wait until there are enough to shade in full vectors. */
#include "raster/fragments.h"

ALWAYS_INLINE vint load_ints(const int32_t *from)
{
    return (vint)vload((const float *)from);
}

ALWAYS_INLINE uint64_t samples_of(const struct fragments *fragments, int i)
{
    return (uint32_t)fragments->samples[0][i] | (uint64_t)(uint32_t)fragments->samples[1][i] << 32;
}

static void place_fragments(struct tile_light *light)
{
    struct fragments *fragments = &light->fragments;
    const struct tile *tile = &light->tile;
    for (int i = fragments->count; i % LANES; i++) {
        fragments->primitive[i] = fragments->primitive[fragments->count - 1];
        fragments->pixel[i] = fragments->pixel[fragments->count - 1];
    }
    for (int i = 0; i < fragments->count; i += LANES) {
        vint pixel = load_ints(fragments->pixel + i);
        vstore(fragments->x + i, vto_float((pixel & (TILE_WIDTH - 1)) + tile->box.left));
        vstore(fragments->y + i, vto_float(pixel / TILE_WIDTH + tile->box.top));
    }
    for (int i = 0; i < fragments->count && tile->view->supersamples; i++) {
        int index = plane_index(fragments->pixel[i]);
        const vint *place = tile->places[index / LANES * tile->place_step +
                                         __builtin_ctzll(samples_of(fragments, i))];
        fragments->x[i] += (float)place[0][index % LANES] / SUBPIXEL;
        fragments->y[i] += (float)place[1][index % LANES] / SUBPIXEL;
    }
}

static void merge_into_pixels(struct tile_light *light)
{
    struct fragments *fragments = &light->fragments;
    const struct view *view = light->tile.view;
    int count = fragments->count, channels = view->channels;
    float share = 1.0F / (float)light->tile.pattern->count, ceiling = light->ceiling;
    for (int i = 0; i < count; i += LANES) {
        vfloat coverage = view->supersamples
                              ? vsplat(share)
                              : vto_float(load_ints(fragments->samples[0] + i)) * share;
        UNROLLED_FOR (int c = 0; c < 3; c++)
            vstore(fragments->color[c] + i,
                   (vclamp(vload(fragments->color[c] + i), 0, ceiling) - view->background[c]) *
                       coverage);
        vstore(fragments->color[3] + i, (1 - view->background[3]) * coverage);
    }
    for (int i = 0; i < count; i++) {
        float *pixel = light->pixels + (size_t)fragments->pixel[i] * channels;
        UNROLLED_FOR (int c = 0; c < 3; c++)
            pixel[c] += fragments->color[c][i];
        if (channels == 4)
            pixel[3] += fragments->color[3][i];
    }
}

ALWAYS_INLINE void merge_into_samples(struct tile_light *light, enum merge merge)
{
    struct fragments *fragments = &light->fragments;
    const struct pass *pass = &light->tile.view->pass;
    const struct draw *draw = pass->draws.items;
    size_t count = light->tile.pattern->count;
    for (int i = 0; i < fragments->count; i++) {
        vquad *samples =
            (merge == UNDER ? light->front : light->samples) + fragments->pixel[i] * count;
        vquad color = { fragments->color[0][i], fragments->color[1][i], fragments->color[2][i], 1 };
        float alpha = fragments->color[3][i];
        uint64_t mask = samples_of(fragments, i);
        if (merge == BY_PIPELINE) {
            draw = draw_of(pass, draw, fragments->primitive[i]);
            blend_fragment((float(*)[4])samples, mask,
                           (float[]){ color[0], color[1], color[2], alpha },
                           draw->instance->style.pipeline, light->ceiling);
            continue;
        }
        for (; mask; mask &= mask - 1) {
            vquad *held = &samples[__builtin_ctzll(mask)];
            *held = merge == REPLACE ? color
                    : merge == OVER  ? *held + alpha * (color - *held)
                                     : *held + alpha * (1 - (*held)[3]) * color;
        }
    }
}

void PER_ISA(flush_fragments)(struct tile_light *light)
{
    struct fragments *fragments = &light->fragments;
    if (!fragments->count)
        return;
    for (int i = 0; i < fragments->count && !light->saw_anything; i++)
        light->saw_anything = fragments->primitive[i] != SKY;
    place_fragments(light);
    PER_ISA(shade_fragments)(light->tile.view, fragments);
    for (int i = 0; i < fragments->count && light->merge != INTO_PIXELS; i += LANES)
        for (int c = 0; c < 4; c++)
            vstore(fragments->color[c] + i,
                   vclamp(vload(fragments->color[c] + i), 0, c < 3 ? light->ceiling : 1));
    if (light->merge == INTO_PIXELS)
        merge_into_pixels(light);
    else if (light->merge == REPLACE)
        merge_into_samples(light, REPLACE);
    else
        merge_into_samples(light, light->merge);
    fragments->count = 0;
}

/* `is_plain` leaves out all but the first word of `samples`, and `shadowed`. */
ALWAYS_INLINE void add_fragments(struct tile_light *light, unsigned lanes, vint primitive,
                                 vint pixel, const vint samples[2], vint shadowed, bool is_plain)
{
    struct fragments *fragments = &light->fragments;
    int32_t *const into[] = { fragments->primitive, fragments->pixel, fragments->samples[0],
                              fragments->samples[1], fragments->shadowed };
    const vint values[] = { primitive, pixel, samples[0], samples[1], shadowed };
    int count = fragments->count, fields = is_plain ? 3 : COUNT(values);
    if (lanes == (1U << LANES) - 1) {
        UNROLLED_FOR (int k = 0; k < fields; k++)
            memcpy(into[k] + count, &values[k], sizeof(vint));
        count += LANES;
        lanes = 0;
    }
    for (; lanes; lanes &= lanes - 1, count++)
        UNROLLED_FOR (int k = 0; k < fields; k++)
            into[k][count] = values[k][__builtin_ctz(lanes)];
    fragments->count = count;
    if (count > MAX_FRAGMENTS - LANES)
        PER_ISA(flush_fragments)(light);
}

ALWAYS_INLINE void add_sample(vint samples[2], vint where, int sample)
{
    samples[0] |= where & (int32_t)(sample < 32 ? 1U << sample : 0);
    samples[1] |= where & (int32_t)(sample < 32 ? 0 : 1U << (sample - 32));
}

/* Each primitive in a pixel is shaded once for all the samples that it holds. */
ALWAYS_INLINE void gather_layer(struct tile_light *light, vint *owners, const vint *shadows,
                                bool is_plain)
{
    int count = light->tile.pattern->count;
    bool apart = !is_plain && light->tile.view->supersamples,
         counts = is_plain || (light->merge == INTO_PIXELS && !apart);
    for (int block = 0; block < TILE_BLOCKS; block++) {
        for (int s = 0; s < count; s++) {
            vint owner = owners[s * TILE_BLOCKS + block], samples[2] = { 0 }, shadowed = { 0 };
            unsigned lanes = vmask_bits(owner != NOTHING);
            if (!lanes)
                continue;
            if (shadows)
                shadowed = shadows[s * TILE_BLOCKS + block];
            add_sample(samples, ~(vint){ 0 }, counts ? 0 : s);
            for (int later = s + 1; later < count && !apart; later++) {
                vint same = owners[later * TILE_BLOCKS + block] == owner;
                if (shadows)
                    same &= shadows[later * TILE_BLOCKS + block] == shadowed;
                if (counts)
                    samples[0] -= same;
                else
                    add_sample(samples, same, later);
                owners[later * TILE_BLOCKS + block] |= same; /* becomes NOTHING */
            }
            add_fragments(light, lanes, owner, pixels_of_block(block), samples, shadowed, is_plain);
        }
    }
}

void PER_ISA(shade_layer)(struct tile_light *light, const struct tile *layer, enum merge merge)
{
    const struct view *view = layer->view;
    light->merge = merge;
    if (view->stencils.count) {
        NEED_PLANES(light, light->shadowed, 1);
        NEED_PLANES(light, light->spare, 1);
        PER_ISA(find_shadows)(layer, light->stencil_lists, light->shadowed, light->spare);
    }
    if (merge == INTO_PIXELS && !view->stencils.count && !view->supersamples)
        gather_layer(light, (vint *)layer->primitives, NULL, true);
    else
        gather_layer(light, (vint *)layer->primitives, (const vint *)light->shadowed, false);
    PER_ISA(flush_fragments)(light);
}

void PER_ISA(add_patch)(struct tile_light *light, const struct patch *patch)
{
    int count = light->tile.pattern->count;
    vint samples[2] = { 0 }, none = { 0 };
    for (int s = 0; s < count; s++) {
        add_sample(samples, patch->covered[s], s);
        if (s + 1 < count && !light->tile.view->supersamples)
            continue;
        add_fragments(light, vmask_bits((samples[0] | samples[1]) != 0),
                      none + (int32_t)patch->primitive, pixels_of_block(patch->block), samples,
                      none, false);
        samples[0] = samples[1] = none;
    }
}
