#include "segment/split.h"

#include "segment/basins.h"
#include "segment/distance.h"
#include "segment/sets.h"

#include <math.h>

#define CLIFF 100.0F
#define PIXEL_NOISE 1.25F /* how much distance varies along a bar of even width */
#define LEAST_SHARE 0.15F /* a part that is thinner than this, beside the other, is only a bump */

/* Pixels of an object that do not have another object to their right or below. */
static void interior_band(const struct source *self, struct span rows)
{
    const float *zones = self->state;
    int width = self->info.width;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *own = zones + (size_t)y * width;
        const float *below = y + 1 < self->info.height ? own + width : own;
        uint8_t *restrict out = self->row[y];
        for (int x = 0; x < width; x++)
            out[x] = (own[x] != 0) & ((below[x] == own[x]) | (below[x] == 0)) &
                     ((own[x + 1] == own[x]) | (own[x + 1] == 0) | (x + 1 == width));
    }
}

/* Distances as depths. With no zones, a cliff keeps the background from draining into objects. */
static void relief_band(const struct source *self, struct span rows)
{
    const struct terrain *terrain = self->state;
    float ground = *terrain->guides == terrain->relief ? CLIFF : 0;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *distances = (const float *)self->input->row[y];
        float *restrict out = terrain->relief + (size_t)y * terrain->width;
        for (int x = 0, width = terrain->width; x < width; x++)
            out[x] = distances[x] == 0 ? ground : -distances[x];
    }
}

struct runs split_at_necks(const struct runs *objects, double neck)
{
    int width = objects->width, height = objects->height;
    bool is_mask = runs_largest_label(objects) <= 1;
    float *relief = plane_new(width, height);
    float *zones = is_mask ? relief : plane_of(runs_image(objects, KIND_LABELS), 1);
    struct terrain terrain = { width, height, relief, &zones, 1, is_mask ? CLIFF : 0.5F, NULL };
    struct source *interior =
        is_mask ? runs_image(objects, KIND_MASK)
                : source_new(&(struct stage){
                      .info = mask_info(width, height), .run = interior_band, .state = zones });
    source_scan((struct stage){
        .input = distance_map(interior, false), .run = relief_band, .state = &terrain });
    if (isnan(*relief))
        return *objects;
    struct basins basins = find_basins(&terrain);
    int32_t count = basins.map.count, *zone = frame_alloc(count * sizeof *zone);
    for (int y = 0; y < height; y++)
        for (size_t i = objects->start[y]; i < objects->start[y + 1]; i++)
            for (int x = objects->items[i].begin; x < objects->items[i].end; x++)
                zone[basins.map.at[(size_t)y * width + x]] = objects->items[i].label;

    size_t inner = 0;
    for (size_t i = 0; i < basins.pass_count; i++)
        if (zone[basins.passes[i].a] && zone[basins.passes[i].a] == zone[basins.passes[i].b])
            basins.passes[inner++] = basins.passes[i];
    basins.pass_count = inner;
    sort_passes(&basins, true);
    int32_t *sets = sets_new(count);
    float *floors = basins.floors;
    for (const struct pass *pass = basins.passes; pass < basins.passes + basins.pass_count;
         pass++) {
        int32_t a = set_root(sets, pass->a), b = set_root(sets, pass->b);
        float thinner = -MAX(floors[a], floors[b]), thicker = -MIN(floors[a], floors[b]);
        bool is_neck = -pass->height < fmin(neck * thinner, thinner - PIXEL_NOISE) &&
                       thinner > LEAST_SHARE * thicker;
        if (!is_neck)
            floors[sets_join(sets, a, b)] = -thicker;
    }
    /* Thin parts keep their object's label, or a diagonal line would fall into pixels. */
    int32_t next = runs_largest_label(objects);
    for (int32_t i = 0; i < count; i++) {
        int32_t root = set_root(sets, i);
        zone[i] = root < i ? zone[root] : -floors[i] < 2 ? zone[i] : ++next;
    }
    return label_map_runs(&basins.map, zone);
}
