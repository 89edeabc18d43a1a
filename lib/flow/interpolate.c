#include "flow/interpolate.h"

#include "base/random.h"
#include "base/threads.h"
#include "flow/affine_fit.h"

#include <math.h>

/* A match, which owns the pixels nearest to it. */
struct site {
    float x, y, u, v;
    float reluctance; /* multiplies tolls as it spreads */
    int first_link;
    struct affine_motion motion;
};

/* To a site whose pixels adjoin. */
struct link {
    int to, next;
    float length;
};

struct territory {
    int width, height, neighbours;
    int *owner;
    float *distance, *toll[2]; /* to the owner; of a step right, and down */
    LIST(struct site) sites;
    LIST(struct link) links;
};

/* By relative contrast, since objects meet in shadows too. */
static float toll_between(const struct flow_level *level, ptrdiff_t at, ptrdiff_t step)
{
    float contrast = 0;
    for (int c = 0; c < level->channels; c++)
        contrast += fabsf(level->first[c]->origin[at + step] - level->first[c]->origin[at]);
    float brightness = fabsf(level->first[0]->origin[at]) + 0.03F / level->gain[0];
    return 1 + (isnan(contrast) ? 0 : 16 * contrast / brightness);
}

/* Adjacent matches share most of their patches, so one in each 2x2 is enough. */
static void place_sites(struct territory *map, const struct flow_field *matches,
                        const struct flow_level *level)
{
    for (int y = 0, at = 0; y < map->height; y++) {
        for (int x = 0; x < map->width; x++, at++) {
            ptrdiff_t down = matches->u.stride, place = y * down + x;
            const float *u = matches->u.origin + place;
            bool is_first = !isnan(*u) && (x % 2 == 0 || isnan(u[-1]));
            if (y % 2)
                is_first &= isnan(u[-down]) &&
                            (x + 1 - x % 2 * 2 == map->width || isnan(u[-down + 1 - x % 2 * 2]));
            map->owner[at] = is_first ? (int)map->sites.count : 0;
            map->distance[at] = is_first ? 0 : INFINITY;
            map->toll[0][at] = toll_between(level, place, 1);
            map->toll[1][at] = toll_between(level, place, down);
            if (is_first)
                *LIST_ADD(map->sites) = (struct site){
                    .x = x, .y = y, .u = *u, .v = matches->v.origin[place], .first_link = -1
                };
        }
    }
}

static inline void step_from(const struct territory *map, int at, int from, float toll)
{
    float distance = map->distance[from] + toll * map->sites.items[map->owner[from]].reluctance;
    if (distance < map->distance[at]) {
        map->distance[at] = distance;
        map->owner[at] = map->owner[from];
    }
}

/* What has no match beside a fast object is most often the background that it covers. */
static void hold_back_fast_sites(const struct territory *map)
{
    struct site *sites = map->sites.items, *end = sites + map->sites.count;
    double u = 0, v = 0;
    for (const struct site *site = sites; site < end; site++) {
        u += site->u / (double)map->sites.count;
        v += site->v / (double)map->sites.count;
    }
    for (struct site *site = sites; site < end; site++)
        site->reluctance =
            1 + 15 * (float)hypot(site->u - u, site->v - v) / MAX(map->width, map->height);
}

static void spread_owners(const struct territory *map)
{
    enum { ROUNDS = 2 };
    int width = map->width, count = width * map->height;
    for (int round = 0; round < ROUNDS; round++) {
        for (int row = 0; row < count; row += width) {
            for (int at = row; row > 0 && at < row + width; at++)
                step_from(map, at, at - width, map->toll[1][at - width]);
            for (int at = row + 1; at < row + width; at++)
                step_from(map, at, at - 1, map->toll[0][at - 1]);
        }
        for (int row = count - width; row >= 0; row -= width) {
            for (int at = row; row + width < count && at < row + width; at++)
                step_from(map, at, at + width, map->toll[1][at]);
            for (int at = row + width - 2; at >= row; at--)
                step_from(map, at, at + 1, map->toll[0][at]);
        }
    }
}

static void add_link(struct territory *map, int from, int to, float length)
{
    int *first = &map->sites.items[from].first_link;
    for (int i = *first; i >= 0; i = map->links.items[i].next) {
        if (map->links.items[i].to == to) {
            map->links.items[i].length = MIN(map->links.items[i].length, length);
            return;
        }
    }
    *LIST_ADD(map->links) = (struct link){ to, *first, length };
    *first = (int)map->links.count - 1;
}

static void link_sites(struct territory *map)
{
    for (int y = 0, at = 0; y < map->height; y++) {
        for (int x = 0; x < map->width; x++, at++) {
            for (int axis = 0; axis < 2; axis++) {
                int next = at + (axis ? map->width : 1);
                if ((axis ? y + 1 == map->height : x + 1 == map->width) ||
                    map->owner[next] == map->owner[at])
                    continue;
                float length = map->distance[at] + map->toll[axis][at] + map->distance[next];
                add_link(map, map->owner[at], map->owner[next], length);
                add_link(map, map->owner[next], map->owner[at], length);
            }
        }
    }
}

struct visit {
    int origin; /* the site whose search last came here, plus 1 */
    int slot;   /* in the frontier, or -1 once it has left */
};

/* Dijkstra's search. The frontier is small, so it is simply scanned. */
static void gather_nearest(struct neighbours *near, const struct territory *map, int origin,
                           struct visit *visits)
{
    static const float FADE = 60; /* the distance at which a match counts half */
    enum { FRONTIER = 2 * MAX_NEIGHBOURS };
    int frontier[FRONTIER] = { origin }, waiting = 1;
    float lengths[FRONTIER] = { 0 };
    const struct site *center = &map->sites.items[origin];
    visits[origin] = (struct visit){ origin + 1, 0 };
    for (near->count = 0; waiting && near->count < map->neighbours; near->count++) {
        int slot = 0;
        float length = INFINITY;
        for (int i = 0; i < waiting; i++) {
            slot = lengths[i] < length ? i : slot;
            length = MIN(lengths[i], length);
        }
        int index = frontier[slot];
        frontier[slot] = frontier[--waiting];
        lengths[slot] = lengths[waiting];
        visits[frontier[slot]].slot = slot;
        visits[index].slot = -1;
        const struct site *site = &map->sites.items[index];
        near->x[near->count] = site->x - center->x;
        near->y[near->count] = site->y - center->y;
        near->u[near->count] = site->u;
        near->v[near->count] = site->v;
        near->weight[near->count] = FADE * FADE / (FADE * FADE + length * length);
        for (int i = site->first_link; i >= 0; i = map->links.items[i].next) {
            const struct link *link = &map->links.items[i];
            struct visit *visit = &visits[link->to];
            if (visit->origin != origin + 1 && waiting < FRONTIER) {
                *visit = (struct visit){ origin + 1, waiting };
                frontier[waiting] = link->to;
                lengths[waiting++] = length + link->length;
            } else if (visit->origin == origin + 1 && visit->slot >= 0) {
                lengths[visit->slot] = MIN(lengths[visit->slot], length + link->length);
            }
        }
    }
}

static void fit_sites(void *context, size_t begin, size_t end)
{
    const struct territory *map = context;
    struct visit *visits = xcalloc(map->sites.count, sizeof *visits);
    for (size_t i = begin; i < end; i++) {
        struct neighbours near = { 0 };
        gather_nearest(&near, map, (int)i, visits);
        map->sites.items[i].motion = ISA_PICK(fit_affine_motion)(&near, random_key(0, i));
    }
    free(visits);
}

/* A slight slope is more likely the fit's error. */
static float clear_slope(float slope)
{
    static const float SLIGHT = 0.03F;
    return slope * slope * slope / (slope * slope + SLIGHT * SLIGHT);
}

static void paint(const struct territory *map, const struct flow_field *flow,
                  const struct flow_field along[2])
{
    for (int y = 0, at = 0; y < map->height; y++) {
        for (int x = 0; x < map->width; x++, at++) {
            const struct site *site = &map->sites.items[map->owner[at]];
            const float *u = site->motion.u, *v = site->motion.v;
            float dx = x - site->x, dy = y - site->y;
            plane_row(&flow->u, y)[x] = u[0] + u[1] * dx + u[2] * dy;
            plane_row(&flow->v, y)[x] = v[0] + v[1] * dx + v[2] * dy;
            for (int axis = 0; axis < 2; axis++) {
                plane_row(&along[axis].u, y)[x] = clear_slope(u[1 + axis]);
                plane_row(&along[axis].v, y)[x] = clear_slope(v[1 + axis]);
            }
        }
    }
    flow_field_pad(flow, (struct span){ 0, map->height });
}

bool interpolate_matches(const struct flow_field *matches, const struct flow_level *level,
                         int neighbours, struct flow_slopes *slopes)
{
    enum { LEAST_SITES = 4 };
    struct territory map = { .width = matches->u.width,
                             .height = matches->u.height,
                             .neighbours = neighbours };
    size_t count = (size_t)map.width * map.height;
    map.owner = xmalloc(count * sizeof *map.owner);
    map.distance = xmalloc(3 * count * sizeof(float));
    map.toll[0] = map.distance + count;
    map.toll[1] = map.toll[0] + count;
    place_sites(&map, matches, level);
    bool enough = map.sites.count >= LEAST_SITES;
    if (enough) {
        hold_back_fast_sites(&map);
        spread_owners(&map);
        link_sites(&map);
        parallel_ranges(map.sites.count, 128, fit_sites, &map);
        slopes->along[0] = flow_field_alloc(map.width, map.height);
        slopes->along[1] = flow_field_alloc(map.width, map.height);
        paint(&map, matches, slopes->along);
    }
    free(map.owner);
    free(map.distance);
    free(map.sites.items);
    free(map.links.items);
    return enough;
}
