/* Shadows by counting, sample for sample: volumes, and shapes flattened onto a floor. */
#include "raster/blocks.h"
#include "raster/shadow.h"

struct counting {
    const struct tile *tile;
    vint *counts;
    bool counts_nearer;
};

/* Z-pass adds the volumes that a ray enters before it meets the surface. Z-fail adds those that it
 * would leave after. A cap in the surface itself is taken to be behind it. */
static void count_crossings(void *context, struct patch *patch)
{
    const struct counting *counting = context;
    int32_t weight = ((const int32_t *)patch->draw->extra)[patch->primitive - patch->draw->first];
    weight = patch->is_back == counting->counts_nearer ? -weight : weight;
    const vfloat *surface = (const vfloat *)counting->tile->nearness + patch->block;
    vint *counts = counting->counts + patch->block;
    int32_t flip = counting->counts_nearer ? 0 : -1;
    for (int s = 0, count = counting->tile->pattern->count; s < count; s++)
        counts[s * TILE_BLOCKS] +=
            patch->covered[s] & weight &
            ((patch->nearness[s] - patch->slack > surface[s * TILE_BLOCKS]) ^ flip);
}

static void mark_floor(void *context, struct patch *patch)
{
    const struct counting *counting = context;
    const struct tile *tile = counting->tile;
    const struct part *floor = patch->draw->extra;
    const struct pass *pass = &tile->view->pass;
    if (!blocks_light(tile->view->renderer, material_at(patch->draw, patch->primitive)))
        return;
    for (int s = 0; s < tile->pattern->count; s++) {
        int at = s * TILE_BLOCKS + patch->block;
        vint owners = ((const vint *)tile->primitives)[at];
        unsigned lanes =
            vmask_bits(patch->covered[s] & (owners >= 0) & (counting->counts[at] == 0));
        while (lanes) {
            int32_t owner = owners[__builtin_ctz(lanes)];
            const struct draw *draw = search_draws(pass, owner);
            if (draw->instance == floor->instance && material_at(draw, owner) == floor->material)
                counting->counts[at] |= patch->covered[s] & (owners == owner);
            lanes &= vmask_bits(owners != owner);
        }
    }
}

void PER_ISA(find_shadows)(const struct tile *tile, struct primitive_list *const *lists,
                           int32_t *shadowed, int32_t *counts)
{
    int method = tile->view->renderer->settings.shadows;
    size_t samples = tile_bytes(tile) / sizeof *counts;
    memset(shadowed, 0, tile_bytes(tile));
    for (size_t bit = 0; bit < tile->view->stencils.count; bit++) {
        const struct stencil_pass *stencil = &tile->view->stencils.items[bit];
        memset(counts, 0, tile_bytes(tile));
        struct counting counting = { tile, (vint *)counts, method == SHADOWS_Z_PASS };
        struct scan scan;
        PER_ISA(scan_begin)
        (&scan, tile, &stencil->pass, method == SHADOWS_PLANAR ? mark_floor : count_crossings,
         &counting);
        PER_ISA(scan_list)(&scan, lists[bit][tile->box.left / TILE_WIDTH]);
        int32_t lit = -stencil->count_at_eye;
        for (size_t i = 0; i < samples; i++)
            shadowed[i] |= (counts[i] != lit) << bit;
    }
}
