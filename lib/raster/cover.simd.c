/* Coverage and depth. Edge functions are exact integers, and a sample on an edge belongs to the
 * triangle below it or to its right, so triangles that share an edge leave no gap and no overlap.
 * Of two primitives at one depth the earlier wins. */
#include "raster/blocks.h"

ALWAYS_INLINE void test_depth(const struct tile *tile, int block, vint covered, vfloat nearness,
                              uint32_t primitive)
{
    vfloat *held = (vfloat *)tile->nearness + block;
    vint *owner = (vint *)tile->primitives + block;
    vint wins = covered & (nearness > *held);
    *held = vselect(wins, nearness, *held);
    *owner = vselect_int(wins, (vint){ 0 } + (int32_t)primitive, *owner);
}

/* From pixel to pixel the function changes by multiples of SUBPIXEL, so its sign survives the
 * shift. A value beyond the clamp keeps its sign across the whole tile. */
ALWAYS_INLINE int32_t edge_at_sample(struct edge_function edge, int x, int y)
{
    int64_t value = (edge.value + (int64_t)edge.dx * x + (int64_t)edge.dy * y) >> SUBPIXEL_BITS;
    return (int32_t)CLAMP(value, -(1 << 30), 1 << 30);
}

static void cover_triangle(const struct tile *shared, const struct screen_vertex *a,
                           const struct screen_vertex *b, const struct screen_vertex *c,
                           uint32_t primitive)
{
    const struct tile copy = *shared, *tile = &copy;
    const struct sample_pattern *pattern = tile->pattern;
    struct triangle_setup setup;
    if (!set_up_triangle(&setup, tile, tile->box, a, b, c))
        return;
    const struct block_range range = setup.range;
    const struct edge_function *edges = setup.edges;
    float start = (float)setup.start, slope_x = (float)setup.slope_x,
          slope_y = (float)setup.slope_y;

    vint within[3];
    UNROLLED_FOR (int e = 0; e < 3; e++)
        within[e] = BLOCK_X * edges[e].dx + BLOCK_Y * edges[e].dy;
    vfloat nearness_within =
        start + vto_float(BLOCK_X * SUBPIXEL) * slope_x + vto_float(BLOCK_Y * SUBPIXEL) * slope_y;
    struct span spans[TILE_HEIGHT / BLOCK_HEIGHT], inner;
    for (int j = 0; j < range.down; j++)
        spans[j] = blocks_in_row(edges, range, j, &inner);
    for (int s = 0; s < pattern->count; s++) {
        vint row[3];
        UNROLLED_FOR (int e = 0; e < 3; e++)
            row[e] = within[e] + edge_at_sample(edges[e], pattern->x[s], pattern->y[s]);
        vfloat row_nearness =
            nearness_within + (slope_x * (float)pattern->x[s] + slope_y * (float)pattern->y[s]);
        for (int j = 0, first = s * TILE_BLOCKS + range.first; j < range.down;
             j++, first += BLOCKS_ACROSS) {
            int skipped = spans[j].begin * BLOCK_WIDTH;
            vint e0 = row[0] + edges[0].dx * skipped, e1 = row[1] + edges[1].dx * skipped,
                 e2 = row[2] + edges[2].dx * skipped;
            vfloat nearness = row_nearness + (slope_x * (float)(skipped * SUBPIXEL) +
                                              slope_y * (float)(j * BLOCK_HEIGHT * SUBPIXEL));
            for (int i = spans[j].begin; i < spans[j].end; i++) {
                test_depth(tile, first + i, (e0 | e1 | e2) >= 0, nearness, primitive);
                e0 += edges[0].dx * BLOCK_WIDTH;
                e1 += edges[1].dx * BLOCK_WIDTH;
                e2 += edges[2].dx * BLOCK_WIDTH;
                nearness += slope_x * (BLOCK_WIDTH * SUBPIXEL);
            }
            UNROLLED_FOR (int e = 0; e < 3; e++)
                row[e] += edges[e].dy * BLOCK_HEIGHT;
        }
    }
}

/* Clipped again for each tile: such triangles are few, and bins stay small. */
static __attribute__((noinline)) void cover_clipped(const struct tile *tile,
                                                    const struct draw *draw, uint32_t primitive)
{
    struct screen_vertex polygon[MAX_CLIPPED_CORNERS];
    int count = clip_primitive(&tile->view->pass, draw,
                               draw->mesh->triangles[primitive - draw->first], 3, polygon);
    for (int i = 2; i < count; i++)
        cover_triangle(tile, &polygon[0], &polygon[i - 1], &polygon[i], primitive);
}

/* One loop over both axes is predicted wrongly only once. */
ALWAYS_INLINE void next_block(int *i, int *j, int across)
{
    int wraps = *i + 1 == across;
    *j += wraps;
    *i = (*i + 1) & (wraps - 1);
}

static void cover_points(const struct tile *shared, const struct draw *draw,
                         const uint32_t *primitives, size_t count)
{
    const struct tile tile = *shared;
    const struct screen_vertex *vertices = tile.view->pass.vertices + draw->first_vertex;
    int samples = tile.pattern->count;
    for (size_t p = 0; p < count; p++) {
        uint32_t primitive = primitives[p];
        const struct screen_vertex point = vertices[primitive - draw->first];
        int radius = point_radius(draw, &point);
        struct pixel_box box =
            pixels_sampling(point_extent(&point, radius), tile.pattern, tile.box);
        if (is_empty(box))
            continue;
        struct block_range range = blocks_under(&tile, box);
        for (int k = 0, i = 0, j = 0; k < range.across * range.down;
             k++, next_block(&i, &j, range.across)) {
            vint x = (BLOCK_X + range.x + i * BLOCK_WIDTH) * SUBPIXEL + SUBPIXEL / 2,
                 y = (BLOCK_Y + range.y + j * BLOCK_HEIGHT) * SUBPIXEL + SUBPIXEL / 2;
            for (int s = 0; s < samples; s++)
                test_depth(
                    &tile, s * TILE_BLOCKS + range.first + j * BLOCKS_ACROSS + i,
                    within_disc(&point, radius, x + tile.places[s][0], y + tile.places[s][1]),
                    vsplat(point.nearness), primitive);
        }
    }
}

/* Setting up costs a small triangle more than covering does, so it is done a vector of triangles at
 * a time. Within this many subpixels, edge functions fit 32 bits as they are. */
enum { SMALL_EXTENT = 48 * SUBPIXEL };

struct small_triangles {
    vint value[3], dx[3], dy[3]; /* as edge_function */
    vfloat start, slope_x, slope_y;
    vint first, across, down;       /* as block_range */
    unsigned drawn, large, clipped; /* bits by lane */
};

ALWAYS_INLINE vint least(vint a, vint b)
{
    return vselect_int(a < b, a, b);
}

ALWAYS_INLINE vint most(vint a, vint b)
{
    return vselect_int(a < b, b, a);
}

/* The blocks along one axis, as pixels_sampling and blocks_under find them. */
ALWAYS_INLINE vint find_blocks(const vint at[3], const struct sample_pattern *pattern, int from,
                               int to, int block_side, vint *first, vint *count)
{
    vint low = least(least(at[0], at[1]), at[2]), high = most(most(at[0], at[1]), at[2]),
         zero = { 0 };
    vint begin = most(((low + (SUBPIXEL - 1 - pattern->most)) >> SUBPIXEL_BITS) - from, zero),
         end = least((high - pattern->least) >> SUBPIXEL_BITS, zero + to) - from;
    *first = begin >> __builtin_ctz(block_side);
    *count = ((end >> __builtin_ctz(block_side)) - *first + 1) & (end >= begin);
    return high - low <= (int)SMALL_EXTENT;
}

ALWAYS_INLINE void set_up(struct small_triangles *out, const struct tile *tile,
                          const float *corners[3][LANES])
{
    vint x[3], y[3], outside = { 0 }, left, top;
    vfloat nearness[3];
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        vfloat words[4];
        vgather_transposed(words, corners[c]);
        x[c] = (vint)words[0];
        y[c] = (vint)words[1];
        nearness[c] = words[2];
        outside |= (vint)words[3];
    }
    struct pixel_box box = tile->box;
    vint is_small =
        find_blocks(x, tile->pattern, box.left, box.right, BLOCK_WIDTH, &left, &out->across) &
        find_blocks(y, tile->pattern, box.top, box.bottom, BLOCK_HEIGHT, &top, &out->down);
    vint is_drawn = is_small & (out->across > 0) & (out->down > 0);
    out->first = top * (int)BLOCKS_ACROSS + left;
    UNROLLED_FOR (int c = 0; c < 3;
                  c++) { /* from the first block's corner; the rest must not overflow */
        x[c] = (x[c] - (left * (int)BLOCK_WIDTH + box.left) * (int)SUBPIXEL) & is_drawn;
        y[c] = (y[c] - (top * (int)BLOCK_HEIGHT + box.top) * (int)SUBPIXEL) & is_drawn;
    }
    vint area = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0]), flip = area >> 31;
    UNROLLED_FOR (int e = 0; e < 3; e++) {
        int from = (e + 1) % 3, to = (e + 2) % 3;
        vint dx = out->dx[e] = ((y[from] - y[to]) ^ flip) - flip,
             dy = out->dy[e] = ((x[to] - x[from]) ^ flip) - flip;
        out->value[e] = (2 * dx - (dy > 0) <= 0) - dx * x[from] - dy * y[from];
    }
    vfloat per_area = 1 / vabs(vto_float(area));
    vfloat to_b = (nearness[1] - nearness[0]) * per_area,
           to_c = (nearness[2] - nearness[0]) * per_area;
    out->slope_x = to_b * vto_float(out->dx[1]) + to_c * vto_float(out->dx[2]);
    out->slope_y = to_b * vto_float(out->dy[1]) + to_c * vto_float(out->dy[2]);
    out->start = nearness[0] - (out->slope_x * vto_float(x[0]) + out->slope_y * vto_float(y[0]));
    out->clipped = vmask_bits((outside & (int)NEEDS_CLIPPING) != 0);
    out->large = vmask_bits(~is_small) | out->clipped;
    out->drawn = vmask_bits(area != 0) | out->large;
}

ALWAYS_INLINE void cover_small(const struct tile *tile, const struct small_triangles *all, int lane,
                               uint32_t primitive, int samples)
{
    vint signs[MAX_RENDER_SAMPLES][3];
    vfloat nearness[MAX_RENDER_SAMPLES];
    float slope_x = all->slope_x[lane], slope_y = all->slope_y[lane];
    for (int s = 0; s < samples; s++) {
        vint x = tile->places[s][0] + (BLOCK_X * SUBPIXEL + SUBPIXEL / 2),
             y = tile->places[s][1] + (BLOCK_Y * SUBPIXEL + SUBPIXEL / 2);
        UNROLLED_FOR (int e = 0; e < 3; e++)
            signs[s][e] = all->value[e][lane] + all->dx[e][lane] * x + all->dy[e][lane] * y;
        nearness[s] = all->start[lane] + (slope_x * vto_float(x) + slope_y * vto_float(y));
    }
    int across = all->across[lane], blocks = across * all->down[lane];
    for (int k = 0, i = 0, j = 0; k < blocks; k++, next_block(&i, &j, across)) {
        vint x = (vint){ 0 } + i * (BLOCK_WIDTH * SUBPIXEL),
             y = (vint){ 0 } + j * (BLOCK_HEIGHT * SUBPIXEL), steps[3];
        UNROLLED_FOR (int e = 0; e < 3; e++)
            steps[e] = all->dx[e][lane] * x + all->dy[e][lane] * y;
        vfloat rise = slope_x * vto_float(x) + slope_y * vto_float(y);
        for (int s = 0; s < samples; s++)
            test_depth(tile, s * TILE_BLOCKS + all->first[lane] + j * BLOCKS_ACROSS + i,
                       ((signs[s][0] + steps[0]) | (signs[s][1] + steps[1]) |
                        (signs[s][2] + steps[2])) >= 0,
                       nearness[s] + rise, primitive);
    }
}

static void cover_triangles(const struct tile *shared, const struct draw *draw,
                            const uint32_t *primitives, size_t count)
{
    const struct tile tile = *shared;
    const struct screen_vertex *vertices = tile.view->pass.vertices + draw->first_vertex;
    uint32_t(*triangles)[3] = draw->mesh->triangles, first = draw->first;
    int samples = tile.pattern->count;
    for (size_t done = 0; done < count; done += LANES) {
        const float *corners[3][LANES];
        UNROLLED_FOR (size_t lane = 0; lane < LANES; lane++) {
            /* A tile's triangles lie scattered through the mesh. */
            __builtin_prefetch(
                triangles[primitives[MIN(done + lane + 2 * (size_t)LANES, count - 1)] - first]);
            const uint32_t *own = triangles[primitives[MIN(done + lane, count - 1)] - first];
            UNROLLED_FOR (int c = 0; c < 3; c++)
                corners[c][lane] = (const float *)&vertices[own[c]];
        }
        struct small_triangles small;
        set_up(&small, &tile, corners);
        for (unsigned lanes = small.drawn & ((1U << MIN(count - done, (size_t)LANES)) - 1); lanes;
             lanes &= lanes - 1) {
            int lane = __builtin_ctz(lanes);
            uint32_t primitive = primitives[done + lane];
            if (!(small.large >> lane & 1) && samples == 1)
                cover_small(&tile, &small, lane, primitive, 1);
            else if (!(small.large >> lane & 1) && samples == 4)
                cover_small(&tile, &small, lane, primitive, 4);
            else if (!(small.large >> lane & 1))
                cover_small(&tile, &small, lane, primitive, samples);
            else if (small.clipped >> lane & 1)
                cover_clipped(shared, draw, primitive);
            else
                cover_triangle(shared, (const void *)corners[0][lane],
                               (const void *)corners[1][lane], (const void *)corners[2][lane],
                               primitive);
        }
    }
}

void PER_ISA(cover_plain)(const struct tile *tile, struct primitive_list list)
{
    const struct pass *pass = &tile->view->pass;
    for (size_t done = 0, end; done < list.count; done = end) {
        const struct draw *draw = search_draws(pass, list.items[done]);
        uint32_t past = draw->first + draw->count;
        for (end = list.items[list.count - 1] < past ? list.count : done;
             end < list.count && list.items[end] < past;)
            end++;
        if (draw->kind == TRIANGLES)
            cover_triangles(tile, draw, list.items + done, end - done);
        else if (draw->kind == POINTS)
            cover_points(tile, draw, list.items + done, end - done);
        else
            PER_ISA(cover_any)(tile, (struct primitive_list){ list.items + done, end - done });
    }
}
