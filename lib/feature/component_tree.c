/* Nister and Stewenius's flood: water poured in at one pixel always runs on to the lowest pixel of
 * its shore, and fills one basin at a time. Each pixel is handled a constant number of times. */
#include "feature/component_tree.h"

#include <math.h>

/* A cell is a pixel's level until the water first sees it. */
enum { UNKNOWN_LEVEL = TOP_LEVEL + 1, LEVELS, SEEN = 0x7FFF, NONE = -1 };

struct basin {
    int level;
    uint32_t area;
    struct region_sums sums;
    int32_t first_child, last_child; /* regions that await a parent, chained through that field */
};

struct flood {
    uint16_t *cells; /* with a frame of SEEN */
    size_t stride;
    uint32_t *shore, *bottom[LEVELS], *top[LEVELS]; /* a stack of cells for each level */
    uint64_t waiting[LEVELS / 64 + 1];              /* the levels whose stacks are not empty */
    struct basin basins[LEVELS + 1], *basin;        /* nested, and lower towards the end */
    uint32_t least_area;
    struct component_tree tree;
};

static void quantize(struct flood *flood, const struct padded_plane *plane, float first, float last)
{
    size_t stride = flood->stride, counts[LEVELS] = { 0 };
    float gain = (float)(TOP_LEVEL / ((double)last - first));
    for (size_t x = 0; x < stride; x++)
        flood->cells[x] = flood->cells[(plane->height + 1) * stride + x] = SEEN;
    for (int y = 0; y < plane->height; y++) {
        const float *values = plane_row(plane, y);
        uint16_t *cells = flood->cells + (y + 1) * stride;
        for (int x = 0; x < plane->width; x++) {
            float level = (values[x] - first) * gain + 0.5F;
            cells[x] = (uint16_t)(int)(level < UNKNOWN_LEVEL ? level : UNKNOWN_LEVEL);
        }
        for (int x = 0; x < plane->width; x++)
            counts[cells[x]]++;
        cells[plane->width] = SEEN;
    }
    uint32_t *room = flood->shore;
    for (int level = 0; level < LEVELS; room += counts[level++])
        flood->bottom[level] = flood->top[level] = room;
}

static inline void push(struct flood *flood, unsigned level, uint32_t cell)
{
    *flood->top[level]++ = cell;
    flood->waiting[level / 64] |= (uint64_t)1 << level % 64;
}

static inline int lowest_waiting(struct flood *flood, unsigned emptied)
{
    flood->waiting[emptied / 64] &= ~((uint64_t)1 << emptied % 64);
    for (int word = (int)emptied / 64; word < COUNT(flood->waiting); word++)
        if (flood->waiting[word])
            return 64 * word + __builtin_ctzll(flood->waiting[word]);
    return LEVELS;
}

static void record(struct flood *flood, struct basin *basin)
{
    int32_t index = (int32_t)flood->tree.regions.count;
    *LIST_ADD(flood->tree.regions) =
        (struct extremal_region){ NONE, basin->level, basin->area, basin->sums };
    for (int32_t child = basin->first_child, next; child != NONE; child = next) {
        next = flood->tree.regions.items[child].parent;
        flood->tree.regions.items[child].parent = index;
    }
    basin->first_child = basin->last_child = index;
}

/* The water rises to `level`, which is never above that of the basin outside. */
static inline void rise(struct flood *flood, int level)
{
    struct basin *inner = flood->basin, *outer = inner - 1;
    if (inner->area >= flood->least_area)
        record(flood, inner);
    inner->level = level;
    if (level < outer->level)
        return;
    outer->area += inner->area;
    outer->sums.x += inner->sums.x, outer->sums.y += inner->sums.y;
    outer->sums.xx += inner->sums.xx, outer->sums.xy += inner->sums.xy;
    outer->sums.yy += inner->sums.yy;
    if (inner->first_child != NONE) {
        flood->tree.regions.items[inner->last_child].parent = outer->first_child;
        outer->last_child = outer->first_child == NONE ? inner->last_child : outer->last_child;
        outer->first_child = inner->first_child;
    }
    flood->basin = outer;
}

static inline void add_pixel(struct basin *basin, uint32_t cell, uint32_t stride)
{
    uint32_t row = cell / stride;
    double x = cell - row * stride, y = row - 1;
    basin->area++;
    basin->sums.x += x, basin->sums.y += y;
    basin->sums.xx += x * x, basin->sums.xy += x * y, basin->sums.yy += y * y;
}

static void pour(struct flood *flood)
{
    uint16_t *cells = flood->cells;
    uint32_t stride = (uint32_t)flood->stride, cell = stride;
    int level = cells[cell];
    cells[cell] = SEEN;
    flood->basins[0] = (struct basin){ .level = LEVELS, .first_child = NONE };
    *(flood->basin = flood->basins + 1) = (struct basin){ .level = level, .first_child = NONE };
    for (;;) {
        const uint32_t neighbours[] = { cell + stride, cell - stride, cell + 1, cell - 1 };
        int lowest = SEEN;
        UNROLLED_FOR (int k = 0; k < 4; k++) {
            lowest = cells[neighbours[k]];
            if (lowest == SEEN)
                continue;
            cells[neighbours[k]] = SEEN;
            if (lowest < level) {
                push(flood, level, cell);
                cell = neighbours[k];
                break;
            }
            push(flood, lowest, neighbours[k]);
        }
        if (lowest < level) {
            level = lowest;
            *++flood->basin = (struct basin){ .level = level, .first_child = NONE };
            continue;
        }
        add_pixel(flood->basin, cell, stride);
        if (flood->top[level] == flood->bottom[level]) {
            level = lowest_waiting(flood, level);
            if (level == LEVELS)
                break;
            rise(flood, level);
        }
        cell = *--flood->top[level];
    }
    if (flood->basin->area >= flood->least_area)
        record(flood, flood->basin);
}

struct component_tree component_tree_build(const struct padded_plane *plane, float first,
                                           float last, uint32_t least_area)
{
    struct flood flood = { .stride = (size_t)plane->width + 1, .least_area = least_area };
    flood.cells = buffer_alloc(flood.stride * (plane->height + 2) * sizeof *flood.cells);
    flood.shore = buffer_alloc((size_t)plane->width * plane->height * sizeof *flood.shore);
    quantize(&flood, plane, first, last);
    pour(&flood);
    buffer_free(flood.cells);
    buffer_free(flood.shore);
    return flood.tree;
}
