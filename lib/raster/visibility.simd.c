/* What is nearest at each sample of a tile, by whichever method is asked for. */
#include "raster/blocks.h"
#include "raster/shadow.h"

struct tile PER_ISA(tile_new)(const struct view *view, const struct sample_pattern *pattern,
                              enum purpose purpose)
{
    struct tile tile = { view, pattern, purpose,
                         .place_step = varies_by_pixel(pattern) ? pattern->count : 0 };
    tile.nearness = scratch_alloc(tile_bytes(&tile));
    tile.primitives = scratch_alloc(tile_bytes(&tile));
    tile.places =
        scratch_alloc((tile.place_step ? TILE_BLOCKS : 1) * pattern->count * sizeof *tile.places);
    for (int s = 0; s < pattern->count; s++) {
        tile.places[s][0] = (vint){ 0 } + (pattern->x[s] - SUBPIXEL / 2);
        tile.places[s][1] = (vint){ 0 } + (pattern->y[s] - SUBPIXEL / 2);
    }
    return tile;
}

void PER_ISA(tile_move)(struct tile *tile, int column, int band)
{
    tile->box = box_within((struct pixel_box){ column * TILE_WIDTH, band * TILE_HEIGHT,
                                               (column + 1) * TILE_WIDTH - 1,
                                               (band + 1) * TILE_HEIGHT - 1 },
                           tile->view->pass.window);
}

static void jitter_samples(const struct tile *tile)
{
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        float places[MAX_RENDER_SAMPLES][2];
        film_sample_places(tile->pattern->jitter, tile->box.left + pixel % TILE_WIDTH,
                           tile->box.top + pixel / TILE_WIDTH, places);
        int index = plane_index(pixel);
        for (int s = 0; s < tile->pattern->count; s++)
            for (int axis = 0; axis < 2; axis++)
                tile->places[index / LANES * tile->place_step + s][axis][index % LANES] =
                    MIN((int)(places[s][axis] * SUBPIXEL + 0.5F), SUBPIXEL - 1) - SUBPIXEL / 2;
    }
}

static void place_probes(const struct tile *tile)
{
    const struct hit_map *map = tile->pattern->probes;
    struct pixel_box box = box_within(tile->box, box_of_window(map->window));
    memset(tile->places, 0, TILE_BLOCKS * sizeof *tile->places);
    for (int y = box.top; y <= box.bottom; y++) {
        for (int x = box.left; x <= box.right; x++) {
            const uint8_t *place =
                map->places[(size_t)(y - map->window.y) * map->window.width + (x - map->window.x)];
            int index = plane_index(y % TILE_HEIGHT * TILE_WIDTH + x % TILE_WIDTH);
            for (int axis = 0; axis < 2; axis++)
                tile->places[index / LANES][axis][index % LANES] = place[axis] - SUBPIXEL / 2;
        }
    }
}

uint32_t *PER_ISA(room_to_split)(const struct view *view, const struct primitive_list *lists)
{
    size_t longest = 0;
    for (int t = 0; t <= view->pass.window.right / TILE_WIDTH && view->treatments != SOLID; t++)
        longest = MAX(longest, lists[t].count);
    return scratch_alloc(3 * longest * sizeof(uint32_t));
}

/* Only a picture blends: truth and shadows take a clear surface as one with holes. */
struct tile_lists PER_ISA(split_list)(const struct tile *tile, struct primitive_list list,
                                      uint32_t *room)
{
    const struct view *view = tile->view;
    if (view->treatments == SOLID)
        return (struct tile_lists){ .solid = list };
    struct tile_lists lists = {
        { list.items, 0 }, { room, 0 }, { room + list.count, 0 }, { room + 2 * list.count, 0 }
    };
    const struct draw *draw = view->pass.draws.items;
    for (size_t i = 0; i < list.count; i++) {
        draw = draw_of(&view->pass, draw, list.items[i]);
        if (tile->purpose == FOR_SHADOW_MAP &&
            !casts_by_map(view->renderer, material_at(draw, list.items[i])))
            continue;
        enum treatment treatment = treatment_at(view, draw, list.items[i]);
        struct primitive_list *into =
            treatment == SOLID                                       ? &lists.solid
            : treatment == CLEAR && tile->purpose == FOR_PICTURE     ? &lists.clear
            : treatment == CUSTOM && tile->purpose != FOR_SHADOW_MAP ? &lists.custom
                                                                     : &lists.holed;
        into->items[into->count++] = list.items[i];
    }
    return lists;
}

/* The alpha that a sample needs. Stipple is Bayer's 4x4 matrix, with finer steps between samples.
 */
static vfloat threshold_at(const struct tile *tile, const struct patch *patch, int sample)
{
    if (tile->purpose == FOR_SHADOW_MAP || patch->draw->instance->faces_camera)
        return vsplat(0.4999F);
    if (tile->purpose == FOR_HITS)
        return vsplat(0);
    vint y = BLOCK_Y + patch->y, mixed = (BLOCK_X + patch->x) ^ y;
    vint rank = (mixed & 1) * 8 + (y & 1) * 4 + (mixed & 2) + (y & 2) / 2;
    return (vto_float(rank + 16 * sample) + 0.5F) / (float)(16 * tile->pattern->count);
}

ALWAYS_INLINE void keep_samples(const struct tile *tile, struct patch *patch, bool tests_depth)
{
    bool has_holes = tile->view->treatments != SOLID &&
                     treatment_at(tile->view, patch->draw, patch->primitive) != SOLID;
    for (int s = 0; s < tile->pattern->count; s++) {
        vfloat *held = (vfloat *)tile->nearness + s * TILE_BLOCKS + patch->block;
        vint *owner = (vint *)tile->primitives + s * TILE_BLOCKS + patch->block;
        vint wins = patch->covered[s] & (tests_depth ? patch->nearness[s] > *held : ~(vint){ 0 });
        if (has_holes && vmask_bits(wins)) {
            vfloat alpha;
            PER_ISA(probe_alpha)(&alpha, tile, patch, s);
            wins &= alpha > threshold_at(tile, patch, s);
            if (tests_depth)
                wins &= patch->nearness[s] > *held;
        }
        *held = vselect(wins, patch->nearness[s], *held);
        *owner = vselect_int(wins, (vint){ 0 } + (int32_t)patch->primitive, *owner);
    }
}

static void keep_nearest(void *tile, struct patch *patch)
{
    keep_samples(tile, patch, true);
}

static void paint_over(void *tile, struct patch *patch)
{
    keep_samples(tile, patch, false);
}

void PER_ISA(cover_any)(const struct tile *tile, struct primitive_list list)
{
    struct scan scan;
    PER_ISA(scan_begin)(&scan, tile, &tile->view->pass, keep_nearest, (void *)tile);
    PER_ISA(scan_list)(&scan, list);
}

/* Lines and points are in no tree, and go by the depths that the triangles leave. */
static void paint(const struct tile *tile, const struct tile_lists *lists,
                  const struct band_order *order)
{
    struct scan scan;
    PER_ISA(scan_begin)(&scan, tile, &tile->view->pass, paint_over, (void *)tile);
    PER_ISA(scan_in_order)(&scan, order);
    scan.take = keep_nearest;
    for (size_t i = 0; i < lists->solid.count + lists->holed.count; i++) {
        uint32_t primitive = i < lists->solid.count ? lists->solid.items[i]
                                                    : lists->holed.items[i - lists->solid.count];
        if (search_draws(scan.pass, primitive)->kind != TRIANGLES)
            PER_ISA(scan_primitive)(&scan, primitive);
    }
}

void PER_ISA(find_visible)(const struct tile *tile, const struct tile_lists *lists,
                           const struct band_order *order)
{
    const struct render_settings *settings = &tile->view->renderer->settings;
    bool is_picture = tile->purpose == FOR_PICTURE;
    memset(tile->nearness, FAR_AWAY_BYTE, tile_bytes(tile));
    vint empty = (vint){ 0 } + (is_picture && tile->view->shows_sky ? SKY : NOTHING);
    for (int block = 0, count = TILE_BLOCKS * tile->pattern->count; block < count; block++)
        ((vint *)tile->primitives)[block] = empty;
    if (tile->pattern->jitter)
        jitter_samples(tile);
    if (tile->pattern->probes)
        place_probes(tile);
    if (order) {
        paint(tile, lists, order);
        return;
    }
    /* An object's test for equal depth needs the very same arithmetic. */
    bool is_plain = !varies_by_pixel(tile->pattern) && !lists->custom.count &&
                    !(is_picture && (settings->depth_bits || settings->visibility == VISIBILITY_W));
    (is_plain ? PER_ISA(cover_plain) : PER_ISA(cover_any))(tile, lists->solid);
    if (lists->holed.count)
        PER_ISA(cover_any)(tile, lists->holed);
}
