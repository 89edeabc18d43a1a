/* Only objects that may have a neck are copied to a sheet, whose distance transform is then
 * flooded. So the time follows their area, not the picture's. */
#include "segment/split.h"

#include "segment/basins.h"
#include "segment/components.h"
#include "segment/distance.h"
#include "segment/measures.h"
#include "segment/sets.h"

#include <math.h>

#define PIXEL_NOISE 1.25F /* how much distance varies along a bar of even width */
#define LEAST_SHARE 0.25F /* a part that is thinner than this, beside the other, is only a bump */
#define CLIFF 100.0F      /* the background's height, too steep for it to drain into objects */

#define ROUND_SHARE                                                              \
    0.97 /* of its ellipse: a hexagon fills 0.99, a gap between discs up to 0.95 \
          */
enum { LEAST_SHAPED_HOLE = 20 }; /* pixels; any smaller gap looks round */

struct sheet {
    struct runs objects; /* each with a label of its own */
    int32_t count;
    struct place {
        bool wanted;
        int dx, dy;
    } * places;
    int width, height;
    bool crowded; /* the objects lie as in the picture, where they may touch */
};

static double ellipse_share(const struct measures *object)
{
    return object->area / (M_PI * object->major * object->minor);
}

/* An object that fills the ellipse of its moments has no neck. */
static bool may_have_neck(const struct measures *object, double neck)
{
    return !(ellipse_share(object) > 1 - (1 - neck) / 10);
}

/* A large clump may be round too, but its outline is scalloped. */
static bool is_single(const struct measures *outline, double neck)
{
    return !may_have_neck(outline, neck) &&
           outline->perimeter < 1.15 * M_PI * (outline->major + outline->minor);
}

/* The wall beside a hole is no neck, so holes are filled. The gaps in a clump, which are concave,
 * must stay to part it. */
static struct runs without_own_holes(const struct runs *objects, int32_t count, double neck)
{
    struct runs solid = fill_enclosed(objects);
    if (solid.count == objects->count)
        return *objects;
    const struct measures *outlines = measure_objects(&solid, count);
    struct runs all = runs_with_background(objects);
    struct components pieces = find_components(&all, false);
    struct runs numbered = runs_relabelled(&all, pieces.of_run);
    const struct measures *holes = measure_objects(&numbered, pieces.count);
    for (int y = 0; y < all.height; y++)
        for (size_t i = all.start[y]; i < all.start[y + 1]; i++) {
            const struct measures *hole = &holes[pieces.of_run[i]];
            const struct run *owner = run_at(&solid, all.items[i].begin, y);
            bool filled =
                owner && (all.items[i].label || is_single(&outlines[owner->label], neck) ||
                          (hole->area >= LEAST_SHAPED_HOLE && ellipse_share(hole) > ROUND_SHARE));
            pieces.of_run[i] = filled ? owner->label : 0;
        }
    return runs_relabelled(&all, pieces.of_run);
}

/* On shelves, a pixel apart. */
static struct sheet lay_out(const struct runs *map, int32_t count, double neck)
{
    struct sheet sheet = { *map,           count, frame_alloc((count + 1) * sizeof *sheet.places),
                           map->width + 2, 2,     false };
    const struct measures *all = measure_objects(&sheet.objects, count);
    int64_t bottom = 2;
    for (int32_t i = 1, x = 1, top = 1; i <= count; i++) {
        const struct measures *object = &all[i];
        int width = object->right - object->left + 2, height = object->bottom - object->top + 2;
        if (MIN(width, height) < 4 || !may_have_neck(object, neck))
            continue;
        if (x + width > sheet.width) {
            x = 1;
            top = (int32_t)MIN(bottom, 2 * MAX_SIDE);
        }
        sheet.places[i] = (struct place){ true, x - object->left, top - object->top };
        x += width;
        bottom = MAX(bottom, top + height);
    }
    sheet.crowded = bottom > map->height + 2;
    sheet.height = (int)MIN(bottom, map->height + 2);
    for (int32_t i = 1; i <= count && sheet.crowded; i++)
        sheet.places[i].dx = sheet.places[i].dy = 1;
    return sheet;
}

/* Where a run starts on the sheet, and its length there, which is 0 if it is left out. */
static size_t place_run(const struct sheet *sheet, struct run run, int y, int *length)
{
    struct place place = sheet->places[run.label];
    *length = place.wanted ? run.end - run.begin : 0;
    return place.wanted ? (size_t)(y + place.dy) * sheet->width + run.begin + place.dx : 0;
}

/* With `zones`, which gets each pixel's object, those that touch another object are left clear. */
static struct source *paint(const struct sheet *sheet, float *zones)
{
    size_t width = sheet->width, pixels = width * sheet->height;
    struct image mask = { mask_info(sheet->width, sheet->height), frame_alloc(pixels) };
    const struct runs *runs = &sheet->objects;
    for (int y = 0, length; y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            size_t at = place_run(sheet, runs->items[i], y, &length);
            memset(mask.pixels + at, UINT8_MAX, length);
            for (int x = 0; zones && x < length; x++)
                zones[at + x] = (float)runs->items[i].label;
        }
    for (size_t i = 0; zones && i + width < pixels; i++)
        mask.pixels[i] &= -(((zones[i + 1] == zones[i]) | (zones[i + 1] == 0)) &
                            ((zones[i + width] == zones[i]) | (zones[i + width] == 0)));
    return source_of_image(&mask);
}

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

static struct basins basins_of(const struct sheet *sheet, bool may_touch)
{
    float *relief = plane_new(sheet->width, sheet->height), *guide = relief;
    if (may_touch)
        guide = memset(plane_new(sheet->width, sheet->height), 0,
                       (size_t)sheet->width * sheet->height * sizeof *guide);
    struct terrain terrain = {
        sheet->width, sheet->height, relief, &guide, 1, may_touch ? 0.5F : CLIFF, NULL
    };
    struct source *distances = distance_map(paint(sheet, may_touch ? guide : NULL), false);
    source_scan((struct stage){ .input = distances, .run = relief_band, .state = &terrain });
    return find_basins(&terrain);
}

/* Basins meet only along the sides of pixels, but an object also holds together at corners. */
static void add_corner_passes(struct basins *basins, const struct sheet *sheet)
{
    const struct runs *runs = &sheet->objects;
    struct pass *passes = frame_buffer((basins->pass_count + 2 * runs->count) * sizeof *passes);
    memcpy(passes, basins->passes, basins->pass_count * sizeof *passes);
    basins->passes = passes;
    for (int y = 1, length; y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            struct run run = runs->items[i];
            const int32_t *basin = basins->map.at + place_run(sheet, run, y, &length);
            for (int side = -1; length && side <= 1; side += 2) {
                int x = side < 0 ? 0 : length - 1;
                const struct run *above = run_at(runs, run.begin + x + side, y - 1);
                if (above && above->label == run.label &&
                    (above->end == run.begin || above->begin == run.end))
                    passes[basins->pass_count++] =
                        (struct pass){ basin[x], basin[x + side - sheet->width], -1 };
            }
        }
}

/* Turns each basin's object into its part, numbered on from `next`. */
static void join_basins(struct basins *basins, int32_t *labels, int32_t next, double neck)
{
    size_t inner = 0;
    for (size_t i = 0; i < basins->pass_count; i++)
        if (labels[basins->passes[i].a] &&
            labels[basins->passes[i].a] == labels[basins->passes[i].b])
            basins->passes[inner++] = basins->passes[i];
    basins->pass_count = inner;
    sort_passes(basins);
    int32_t *sets = sets_new(basins->map.count);
    float *floors = basins->floors;
    for (const struct pass *pass = basins->passes; pass < basins->passes + inner; pass++) {
        int32_t a = set_root(sets, pass->a), b = set_root(sets, pass->b);
        float thinner = -MAX(floors[a], floors[b]), thicker = -MIN(floors[a], floors[b]);
        if (-pass->height >= fmin(neck * thinner, thinner - PIXEL_NOISE) ||
            thinner <= LEAST_SHARE * thicker)
            floors[sets_join(sets, a, b)] = -thicker;
    }
    /* Thin parts keep their object's label, or a diagonal line would fall into pixels. */
    for (int32_t i = 0; i < basins->map.count; i++) {
        int32_t root = set_root(sets, i);
        labels[i] = root < i ? labels[root] : -floors[i] < 2 ? labels[i] : next++;
    }
}

struct runs split_at_necks(const struct runs *objects, double neck)
{
    struct components pieces = find_components(objects, true);
    struct runs numbered = runs_relabelled(objects, pieces.of_run);
    struct runs solid = without_own_holes(&numbered, pieces.count, neck);
    struct sheet sheet = lay_out(&solid, pieces.count, neck);
    struct basins basins = basins_of(&sheet, sheet.crowded && runs_largest_label(objects) > 1);
    const struct runs *runs = &numbered;
    int32_t *labels = frame_alloc(basins.map.count * sizeof *labels);
    for (int y = 0, length; y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            const int32_t *basin = basins.map.at + place_run(&sheet, runs->items[i], y, &length);
            for (int x = 0; x < length; x++)
                labels[basin[x]] = runs->items[i].label;
        }
    add_corner_passes(&basins, &sheet);
    join_basins(&basins, labels, sheet.count + 1, neck);
    LIST(struct run) parts = { 0 };
    size_t *start = frame_alloc((runs->height + 1) * sizeof *start);
    LIST_RESERVE(parts, runs->count + 1);
    for (int y = 0, length; y < runs->height; start[++y] = parts.count)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            struct run run = runs->items[i];
            const int32_t *basin = basins.map.at + place_run(&sheet, run, y, &length);
            if (!length)
                *LIST_ADD(parts) = run;
            for (int x = 0, begin = 0; x < length; x++)
                if (x + 1 == length || labels[basin[x + 1]] != labels[basin[x]]) {
                    *LIST_ADD(parts) =
                        (struct run){ run.begin + begin, run.begin + x + 1, labels[basin[x]] };
                    begin = x + 1;
                }
        }
    frame_defer(free, parts.items);
    return (struct runs){ runs->width, runs->height, parts.count, parts.items, start };
}
