/* An object's own fragment tests, in OpenGL's order: scissor, alpha, stencil, depth. */
#include "raster/fragments.h"

ALWAYS_INLINE vint passes(int comparison, vfloat value, vfloat against)
{
    return ((value < against) & -(comparison & PASS_LESS)) |
           ((value == against) & -!!(comparison & PASS_EQUAL)) |
           ((value > against) & -!!(comparison & PASS_GREATER));
}

ALWAYS_INLINE vint after_action(int action, vint held, int reference)
{
    switch (action) {
    case STENCIL_ZERO:
        return (vint){ 0 };
    case STENCIL_REPLACE:
        return (vint){ 0 } + reference;
    case STENCIL_INCREMENT:
        return held - (held < 255);
    case STENCIL_DECREMENT:
        return held + (held > 0);
    case STENCIL_INVERT:
        return ~held;
    case STENCIL_INCREMENT_WRAP:
        return held + 1;
    case STENCIL_DECREMENT_WRAP:
        return held - 1;
    default:
        return held;
    }
}

/* Returns the samples that pass both tests. */
static vint test_stencil(const struct stencil_state *state, vint *held, vint covered,
                         vint passes_depth)
{
    vint passed = passes(state->test, vsplat((float)(state->reference & state->read_mask)),
                         vto_float(*held & state->read_mask));
    vint next =
        vselect_int(passed,
                    vselect_int(passes_depth, after_action(state->on_pass, *held, state->reference),
                                after_action(state->on_depth_fail, *held, state->reference)),
                    after_action(state->on_fail, *held, state->reference));
    *held ^= (*held ^ next) & state->write_mask & covered;
    return covered & passed & passes_depth;
}

static void test_patch(void *context, struct patch *patch)
{
    struct tile_light *light = context;
    const struct tile *tile = &light->tile;
    const struct pipeline_state *state = patch->draw->instance->style.pipeline;
    const struct scene_material *material =
        &tile->view->renderer->looks[material_at(patch->draw, patch->primitive)];
    vint x = BLOCK_X + patch->x - state->scissor[0], y = BLOCK_Y + patch->y - state->scissor[1];
    vint inside = (x >= 0) & (x < state->scissor[2]) & (y >= 0) & (y < state->scissor[3]);
    bool shows = state->writes_color[0] || state->writes_color[1] || state->writes_color[2];
    for (int s = 0; s < tile->pattern->count; s++) {
        int at = s * TILE_BLOCKS + patch->block;
        vint covered = patch->covered[s] & inside;
        if ((state->alpha_test != PASS_ALWAYS || material->alpha_cutoff > 0) &&
            vmask_bits(covered)) {
            vfloat alpha;
            PER_ISA(probe_alpha)(&alpha, tile, patch, s);
            covered &= passes(state->alpha_test, alpha, vsplat(state->alpha_reference)) &
                       (alpha >= material->alpha_cutoff);
        }
        vfloat *depth = (vfloat *)tile->nearness + at;
        vint *owner = (vint *)tile->primitives + at;
        covered = test_stencil(&state->stencil[patch->is_back], (vint *)light->spare + at, covered,
                               passes(state->depth_test, *depth, patch->nearness[s]));
        if (state->writes_depth)
            *depth = vselect(covered, patch->nearness[s], *depth);
        if (shows)
            *owner = vselect_int(covered, (vint){ 0 } + (int32_t)patch->primitive, *owner);
        patch->covered[s] = covered;
    }
    if (tile->purpose == FOR_PICTURE && (shows || state->writes_color[3]))
        PER_ISA(add_patch)(light, patch);
}

void PER_ISA(draw_custom)(struct tile_light *light, struct primitive_list list)
{
    NEED_PLANES(light, light->spare, 1);
    memset(light->spare, 0, tile_bytes(&light->tile)); /* the stencil */
    struct scan scan;
    PER_ISA(scan_begin)(&scan, &light->tile, &light->tile.view->pass, test_patch, light);
    light->merge = BY_PIPELINE;
    PER_ISA(scan_list)(&scan, list);
    PER_ISA(flush_fragments)(light);
}
