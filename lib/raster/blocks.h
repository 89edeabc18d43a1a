/* Private to lib/raster's vector code: a tile's planes, and the stages that work on them. */
#pragma once

#include "base/simd.h"
#include "raster/pipeline.h"

enum {
    BLOCK_WIDTH = 4,
    BLOCK_HEIGHT = LANES / BLOCK_WIDTH,
    BLOCKS_ACROSS = TILE_WIDTH / BLOCK_WIDTH,
    TILE_BLOCKS = TILE_PIXELS / LANES,
    NOTHING = -1,        /* the primitive at a sample that shows the background */
    SKY = -2,            /* or the environment's map */
    FAR_AWAY_BYTE = 0xfe /* repeated, it is a float below any nearness */
};

#define BLOCK_X (LANE_INDEX % BLOCK_WIDTH)
#define BLOCK_Y (LANE_INDEX / BLOCK_WIDTH)

enum purpose { FOR_PICTURE, FOR_HITS, FOR_SHADOW_MAP };

/* One plane of TILE_PIXELS for each sample. A plane is in blocks of one vector, 4 pixels wide,
 * since a small triangle touches fewer squarish blocks than runs of a row. */
struct tile {
    const struct view *view;
    const struct sample_pattern *pattern;
    enum purpose purpose;
    struct pixel_box box;
    float *nearness;
    int32_t *primitives;
    /* Subpixels from a pixel's centre, in x and y: [block * place_step + sample]. */
    vint (*places)[2];
    int place_step;
};

static inline size_t tile_bytes(const struct tile *tile)
{
    return (size_t)TILE_PIXELS * tile->pattern->count * sizeof(float);
}

/* y * TILE_WIDTH + x of a block's pixels. */
ALWAYS_INLINE vint pixels_of_block(int block)
{
    return (BLOCK_Y + block / BLOCKS_ACROSS * BLOCK_HEIGHT) * TILE_WIDTH + BLOCK_X +
           block % BLOCKS_ACROSS * BLOCK_WIDTH;
}

/* The place of such a pixel in a plane. */
ALWAYS_INLINE int plane_index(unsigned pixel)
{
    unsigned x = pixel % TILE_WIDTH, y = pixel / TILE_WIDTH;
    return (int)((y / BLOCK_HEIGHT * BLOCKS_ACROSS + x / BLOCK_WIDTH) * LANES +
                 y % BLOCK_HEIGHT * BLOCK_WIDTH + x % BLOCK_WIDTH);
}

/* The blocks of a tile that a box touches, and the pixel at their top left. */
struct block_range {
    int first, across, down, x, y;
};

ALWAYS_INLINE struct block_range blocks_under(const struct tile *tile, struct pixel_box box)
{
    unsigned left = (unsigned)(box.left - tile->box.left) / BLOCK_WIDTH,
             top = (unsigned)(box.top - tile->box.top) / BLOCK_HEIGHT;
    return (struct block_range){
        (int)(top * BLOCKS_ACROSS + left),
        (int)((unsigned)(box.right - tile->box.left) / BLOCK_WIDTH - left + 1),
        (int)((unsigned)(box.bottom - tile->box.top) / BLOCK_HEIGHT - top + 1),
        tile->box.left + (int)left * BLOCK_WIDTH, tile->box.top + (int)top * BLOCK_HEIGHT
    };
}

/* An edge function at the range's corner, and its change for each subpixel in x and y. */
struct edge_function {
    int64_t value;
    int32_t dx, dy;
};

/* `flip` is -1 to reverse the edge, or 0. */
ALWAYS_INLINE struct edge_function edge_from(const struct screen_vertex *from,
                                             const struct screen_vertex *to, int32_t flip,
                                             struct block_range range)
{
    int32_t dx = ((from->y - to->y) ^ flip) - flip, dy = ((to->x - from->x) ^ flip) - flip;
    bool owns_ties = 2 * dx + (dy > 0) > 0;
    return (struct edge_function){ (int64_t)dx * (range.x * SUBPIXEL - from->x) +
                                       (int64_t)dy * (range.y * SUBPIXEL - from->y) - !owns_ties,
                                   dx, dy };
}

/* A triangle's edges over the blocks that it may touch, and the plane of its nearness. */
struct triangle_setup {
    int64_t area;
    struct block_range range;
    struct edge_function edges[3];
    double start, slope_x, slope_y;
};

/* False if it covers no sample within the limit. */
ALWAYS_INLINE bool set_up_triangle(struct triangle_setup *out, const struct tile *tile,
                                   struct pixel_box limit, const struct screen_vertex *a,
                                   const struct screen_vertex *b, const struct screen_vertex *c)
{
    int64_t area = out->area = screen_area(a, b, c);
    struct pixel_box box = pixels_sampling(triangle_extent(a, b, c), tile->pattern, limit);
    if (area == 0 || is_empty(box))
        return false;
    struct block_range range = out->range = blocks_under(tile, box);
    struct edge_function *edges = out->edges;
    int32_t flip = (int32_t)(area >> 63);
    edges[0] = edge_from(b, c, flip, range);
    edges[1] = edge_from(c, a, flip, range);
    edges[2] = edge_from(a, b, flip, range);

    /* An edge function over the area is the weight of the opposite corner. */
    double per_area = 1 / fabs((double)area);
    double to_b = (b->nearness - (double)a->nearness) * per_area,
           to_c = (c->nearness - (double)a->nearness) * per_area;
    out->start = a->nearness + to_b * (double)edges[1].value + to_c * (double)edges[2].value;
    out->slope_x = to_b * edges[1].dx + to_c * edges[2].dx;
    out->slope_y = to_b * edges[1].dy + to_c * edges[2].dy;
    return true;
}

/* The blocks in row j of the range that a triangle may touch, and those that it surely fills. */
ALWAYS_INLINE struct span blocks_in_row(const struct edge_function edges[3],
                                        struct block_range range, int j, struct span *inner)
{
    *inner = (struct span){ 0 };
    if (range.across < 4)
        return (struct span){ 0, range.across };
    float outer[2] = { 0, (float)range.across }, filled[2] = { 0, (float)range.across };
    UNROLLED_FOR (int e = 0; e < 3; e++) {
        int64_t down = (int64_t)edges[e].dy * (BLOCK_HEIGHT * SUBPIXEL),
                top = edges[e].value + down * j;
        /* Where the edge crosses the row, in blocks. A level one does so far to one side. */
        float per_block = -1 / (((float)edges[e].dx + 1e-9F) * (BLOCK_WIDTH * SUBPIXEL));
        float most = (float)(top + MAX(down, 0) + 1) * per_block,
              least = (float)(top + MIN(down, 0) - 1) * per_block;
        bool opens = edges[e].dx >= 0;
        outer[0] = MAX(outer[0], opens ? most - 0.01F : 0);
        outer[1] = MIN(outer[1], opens ? outer[1] : most + 1.01F);
        filled[0] = MAX(filled[0], opens ? least + 1.01F : 0);
        filled[1] = MIN(filled[1], opens ? filled[1] : least - 0.01F);
    }
    *inner = (struct span){ (int)MIN(filled[0], BLOCKS_ACROSS), (int)MAX(filled[1], 0) };
    return (struct span){ (int)MIN(outer[0], BLOCKS_ACROSS), (int)MAX(outer[1], 0) };
}

ALWAYS_INLINE vint within_disc(const struct screen_vertex *point, int radius, vint x, vint y)
{
    vfloat across = vto_float(x - point->x), down = vto_float(y - point->y);
    return across * across + down * down <= (float)radius * (float)radius;
}

/* What one primitive covers of one block. */
struct patch {
    const struct draw *draw;
    uint32_t primitive;
    bool is_back;
    float slack; /* how far nearness may differ from that of another triangle in its plane */
    int block, x, y;
    vint covered[MAX_RENDER_SAMPLES];
    vfloat nearness[MAX_RENDER_SAMPLES];
};

struct scan {
    const struct tile *tile;
    const struct pass *pass;
    void (*take)(void *context, struct patch *patch);
    void *context;
    struct pixel_box limit; /* pixels, within the tile */
    const struct screen_cut *cuts;
    int32_t cut;
    struct patch patch;
};

/* scan.simd.c */
void PER_ISA(scan_begin)(struct scan *scan, const struct tile *tile, const struct pass *pass,
                         void (*take)(void *context, struct patch *patch), void *context);
void PER_ISA(scan_primitive)(struct scan *scan, uint32_t primitive);
void PER_ISA(scan_list)(struct scan *scan, struct primitive_list list);

/* The pieces of an order that touch one band. */
struct band_order {
    const struct paint_order *order;
    struct primitive_list pieces;
};
struct band_order PER_ISA(order_in_band)(const struct paint_order *order, int band);
void PER_ISA(scan_in_order)(struct scan *scan, const struct band_order *order);

/* A tile's primitives by their treatment. */
struct tile_lists {
    struct primitive_list solid, holed, clear, custom;
};

/* visibility.simd.c. `room` holds three times the longest list. */
struct tile PER_ISA(tile_new)(const struct view *view, const struct sample_pattern *pattern,
                              enum purpose purpose);
void PER_ISA(tile_move)(struct tile *tile, int column, int band);
struct tile_lists PER_ISA(split_list)(const struct tile *tile, struct primitive_list list,
                                      uint32_t *room);
uint32_t *PER_ISA(room_to_split)(const struct view *view, const struct primitive_list *lists);
/* Clears the planes and fills them. `order` is the painter's, or NULL. */
void PER_ISA(find_visible)(const struct tile *tile, const struct tile_lists *lists,
                           const struct band_order *order);
void PER_ISA(cover_any)(const struct tile *tile, struct primitive_list list);
void PER_ISA(cover_plain)(const struct tile *tile, struct primitive_list list);

/* shadow_stencil.simd.c: sets each lamp's bit where a sample of the tile's planes is in shadow.
 * `lists` goes by bit and then column; `counts` is a spare plane. */
void PER_ISA(find_shadows)(const struct tile *tile, struct primitive_list *const *lists,
                           int32_t *shadowed, int32_t *counts);

/* surface.simd.c: the alpha of a patch at one sample. An impostor's relief moves its nearness. */
void PER_ISA(probe_alpha)(vfloat *alpha, const struct tile *tile, struct patch *patch, int sample);
