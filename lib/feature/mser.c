#include "feature/mser.h"

#include "base/threads.h"
#include "feature/component_tree.h"

#include <math.h>

const char *const polarity_names[] = { "both", "dark", "bright", NULL };

struct search {
    const struct padded_plane *plane;
    const struct mser_settings *settings;
    float darkest, brightest;
    LIST(struct stable_region) found[2];
};

struct verdict {
    int32_t largest_child; /* or -1 */
    float variation;
    bool stable;
};

/* The area grows all at once when the water reaches unknowns, which says nothing of the region. */
static const struct extremal_region *parent_of(const struct component_tree *tree,
                                               const struct extremal_region *region)
{
    const struct extremal_region *all = tree->regions.items;
    return region->parent < 0 || all[region->parent].level > TOP_LEVEL ? NULL
                                                                       : &all[region->parent];
}

/* The growth in area from `delta` below the middle of the region's own levels to as far above. */
static float variation_of(const struct component_tree *tree, const struct verdict *verdicts,
                          int32_t index, int delta)
{
    const struct extremal_region *all = tree->regions.items, *region = &all[index];
    const struct extremal_region *grown = region, *next = parent_of(tree, region);
    int middle = (region->level + (next ? next->level - 1 : TOP_LEVEL)) / 2;
    for (; next && next->level <= middle + delta; next = parent_of(tree, grown))
        grown = next;
    while (index >= 0 && all[index].level > middle - delta)
        index = verdicts[index].largest_child;
    return (float)(grown->area - (index < 0 ? 0 : all[index].area)) / (float)region->area;
}

static int margin_of(const struct component_tree *tree, const struct extremal_region *region,
                     double max_variation)
{
    const struct extremal_region *grown = region;
    while (grown && grown->area <= (1 + max_variation) * region->area)
        grown = parent_of(tree, grown);
    return (grown ? grown->level : TOP_LEVEL) - region->level;
}

/* Stable regions are the minima of variation along each branch. */
static void find_minima(const struct component_tree *tree, const struct mser_settings *settings,
                        struct verdict *verdicts)
{
    const struct extremal_region *all = tree->regions.items;
    int delta = MAX((int)lrint(settings->delta * TOP_LEVEL), 1);
    for (size_t i = 0; i < tree->regions.count; i++)
        verdicts[i].largest_child = -1;
    for (int32_t i = 0; (size_t)i < tree->regions.count; i++) {
        if (!parent_of(tree, &all[i]))
            continue;
        int32_t *largest = &verdicts[all[i].parent].largest_child;
        *largest = *largest < 0 || all[i].area > all[*largest].area ? i : *largest;
        verdicts[i].variation = variation_of(tree, verdicts, i, delta);
        verdicts[i].stable = verdicts[i].variation <= settings->max_variation &&
                             all[i].area >= settings->min_area && all[i].area <= settings->max_area;
    }
    for (size_t i = 0; i < tree->regions.count; i++) {
        int32_t parent = all[i].parent;
        if (!parent_of(tree, &all[i]) || !parent_of(tree, &all[parent]) ||
            all[parent].area >= 2 * (uint64_t)all[i].area)
            continue;
        verdicts[verdicts[i].variation < verdicts[parent].variation ? (size_t)parent : i].stable =
            false;
    }
}

/* Of nested regions that are much the same, the steadier stays. */
static void drop_duplicates(const struct component_tree *tree, double min_diversity,
                            struct verdict *verdicts)
{
    const struct extremal_region *all = tree->regions.items;
    for (size_t i = 0; i < tree->regions.count; i++) {
        for (int32_t outer = all[i].parent; verdicts[i].stable && outer >= 0 &&
                                            all[i].area > (1 - min_diversity) * all[outer].area;
             outer = all[outer].parent) {
            if (verdicts[outer].stable)
                verdicts[verdicts[i].variation <= verdicts[outer].variation ? (size_t)outer : i]
                    .stable = false;
        }
    }
}

/* Pixels count as squares, which adds 1/12 to each variance. */
static struct stable_region fit_ellipse(const struct extremal_region *region)
{
    const struct region_sums *sums = &region->sums;
    double area = region->area, x = sums->x / area, y = sums->y / area;
    double xx = sums->xx / area - x * x + 1.0 / 12, yy = sums->yy / area - y * y + 1.0 / 12,
           xy = sums->xy / area - x * y;
    double mean = (xx + yy) / 2, half_gap = hypot((xx - yy) / 2, xy),
           angle = 0.5 * atan2(-2 * xy, xx - yy);
    return (struct stable_region){ .x = (float)x,
                                   .y = (float)y,
                                   .major = (float)(2 * sqrt(mean + half_gap)),
                                   .minor = (float)(2 * sqrt(fmax(mean - half_gap, 1.0 / 12))),
                                   .angle = (float)(angle < 0 ? angle + M_PI : angle),
                                   .area = region->area };
}

static void search_polarity(void *context, int index)
{
    struct search *search = context;
    const struct mser_settings *settings = search->settings;
    bool bright = index || settings->polarity == POLARITY_BRIGHT;
    struct component_tree tree =
        component_tree_build(search->plane, bright ? search->brightest : search->darkest,
                             bright ? search->darkest : search->brightest,
                             (uint32_t)(settings->min_area * fmax(1 - settings->max_variation, 0)));
    struct verdict *verdicts = xcalloc(tree.regions.count + 1, sizeof *verdicts);
    find_minima(&tree, settings, verdicts);
    drop_duplicates(&tree, settings->min_diversity, verdicts);
    for (size_t i = 0; i < tree.regions.count; i++) {
        if (!verdicts[i].stable)
            continue;
        struct stable_region region = fit_ellipse(&tree.regions.items[i]);
        region.variation = verdicts[i].variation;
        region.margin = (float)margin_of(&tree, &tree.regions.items[i], settings->max_variation) *
                        (search->brightest - search->darkest) / TOP_LEVEL;
        region.bright = bright;
        *LIST_ADD(search->found[index]) = region;
    }
    free(verdicts);
    free(tree.regions.items);
}

/* Column by column, which vectorises. A comparison with an unknown is false. */
static void find_range(struct search *search)
{
    const struct padded_plane *plane = search->plane;
    float *low = frame_alloc(2 * sizeof(float) * plane->width), *high = low + plane->width;
    for (int x = 0; x < plane->width; x++)
        low[x] = INFINITY, high[x] = -INFINITY;
    for (int y = 0; y < plane->height; y++) {
        const float *row = plane_row(plane, y);
        for (int x = 0; x < plane->width; x++)
            low[x] = MIN(row[x], low[x]), high[x] = MAX(row[x], high[x]);
    }
    search->darkest = INFINITY, search->brightest = -INFINITY;
    for (int x = 0; x < plane->width; x++) {
        search->darkest = MIN(low[x], search->darkest);
        search->brightest = MAX(high[x], search->brightest);
    }
}

static int widest_margin_first(const void *first, const void *second)
{
    const struct stable_region *a = first, *b = second;
    if (a->margin != b->margin)
        return a->margin > b->margin ? -1 : 1;
    if (a->area != b->area)
        return a->area > b->area ? -1 : 1;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

struct stable_regions find_stable_regions(const struct padded_plane *plane,
                                          const struct mser_settings *settings)
{
    struct search search = { .plane = plane, .settings = settings };
    find_range(&search);
    if (search.brightest - search.darkest > 1e-30F)
        parallel_for(settings->polarity == POLARITY_BOTH ? 2 : 1, search_polarity, &search);
    size_t total = search.found[0].count + search.found[1].count;
    struct stable_regions all = { frame_alloc(total * sizeof *all.items), 0 };
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < search.found[side].count; i++)
            all.items[all.count++] = search.found[side].items[i];
        free(search.found[side].items);
    }
    qsort(all.items, all.count, sizeof *all.items, widest_margin_first);
    all.count = MIN(all.count, (size_t)settings->max_count);
    return all;
}
