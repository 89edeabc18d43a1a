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

ALWAYS_INLINE void cover_triangle(const struct sample_pattern *pattern, const struct tile *tile,
                                  const struct screen_vertex *a, const struct screen_vertex *b,
                                  const struct screen_vertex *c, uint32_t primitive)
{
    int64_t area = screen_area(a, b, c);
    struct pixel_box box = pixels_sampling(triangle_extent(a, b, c), pattern, tile->box);
    if (area == 0 || is_empty(box))
        return;
    struct block_range range = blocks_under(tile, box);
    int32_t flip = (int32_t)(area >> 63);
    struct edge_function edges[3] = { edge_from(b, c, flip, range), edge_from(c, a, flip, range),
                                      edge_from(a, b, flip, range) };

    /* An edge function over the area is the weight of the opposite corner. */
    double per_area = 1 / fabs((double)area);
    double to_b = (b->nearness - (double)a->nearness) * per_area,
           to_c = (c->nearness - (double)a->nearness) * per_area;
    float start =
        (float)(a->nearness + to_b * (double)edges[1].value + to_c * (double)edges[2].value);
    float slope_x = (float)(to_b * edges[1].dx + to_c * edges[2].dx),
          slope_y = (float)(to_b * edges[1].dy + to_c * edges[2].dy);

    vint within[3];
    UNROLLED_FOR (int e = 0; e < 3; e++)
        within[e] = BLOCK_X * edges[e].dx + BLOCK_Y * edges[e].dy;
    vfloat nearness_within =
        start + vto_float(BLOCK_X * SUBPIXEL) * slope_x + vto_float(BLOCK_Y * SUBPIXEL) * slope_y;
    for (int s = 0; s < pattern->count; s++) {
        vint row[3];
        UNROLLED_FOR (int e = 0; e < 3; e++)
            row[e] = within[e] + edge_at_sample(edges[e], pattern->x[s], pattern->y[s]);
        vfloat row_nearness =
            nearness_within + (slope_x * (float)pattern->x[s] + slope_y * (float)pattern->y[s]);
        for (int j = 0, first = s * TILE_BLOCKS + range.first; j < range.down;
             j++, first += BLOCKS_ACROSS) {
            vint e0 = row[0], e1 = row[1], e2 = row[2];
            vfloat nearness = row_nearness;
            for (int i = 0; i < range.across; i++) {
                test_depth(tile, first + i, (e0 | e1 | e2) >= 0, nearness, primitive);
                e0 += edges[0].dx * BLOCK_WIDTH;
                e1 += edges[1].dx * BLOCK_WIDTH;
                e2 += edges[2].dx * BLOCK_WIDTH;
                nearness += slope_x * (BLOCK_WIDTH * SUBPIXEL);
            }
            UNROLLED_FOR (int e = 0; e < 3; e++)
                row[e] += edges[e].dy * BLOCK_HEIGHT;
            row_nearness += slope_y * (BLOCK_HEIGHT * SUBPIXEL);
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
        cover_triangle(tile->pattern, tile, &polygon[0], &polygon[i - 1], &polygon[i], primitive);
}

static void cover_point(const struct tile *tile, const struct screen_vertex *point, int radius,
                        uint32_t primitive)
{
    const struct sample_pattern *pattern = tile->pattern;
    struct pixel_box box = pixels_sampling(point_extent(point, radius), pattern, tile->box);
    if (is_empty(box))
        return;
    struct block_range range = blocks_under(tile, box);
    for (int s = 0; s < pattern->count; s++)
        for (int j = 0; j < range.down; j++)
            for (int i = 0; i < range.across; i++)
                test_depth(
                    tile, s * TILE_BLOCKS + range.first + j * BLOCKS_ACROSS + i,
                    within_disc(point, radius,
                                (BLOCK_X + range.x + i * BLOCK_WIDTH) * SUBPIXEL + pattern->x[s],
                                (BLOCK_Y + range.y + j * BLOCK_HEIGHT) * SUBPIXEL + pattern->y[s]),
                    vsplat(point->nearness), primitive);
}

static void cover_triangles(const struct tile *shared, const struct draw *draw,
                            const uint32_t *primitives, size_t count)
{
    enum { AHEAD = 8 }; /* a tile's triangles lie scattered through the mesh */
    const struct tile tile = *shared;
    const struct screen_vertex *vertices = tile.view->pass.vertices + draw->first_vertex;
    uint32_t(*triangles)[3] = draw->mesh->triangles, first = draw->first;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * (size_t)AHEAD < count) {
            __builtin_prefetch(triangles[primitives[i + 2 * (size_t)AHEAD] - first]);
            UNROLLED_FOR (int c = 0; c < 3; c++)
                __builtin_prefetch(&vertices[triangles[primitives[i + AHEAD] - first][c]]);
        }
        const uint32_t *corners = triangles[primitives[i] - first];
        const struct screen_vertex *a = &vertices[corners[0]], *b = &vertices[corners[1]],
                                   *c = &vertices[corners[2]];
        if ((a->outside | b->outside | c->outside) & NEEDS_CLIPPING)
            cover_clipped(shared, draw, primitives[i]);
        else
            cover_triangle(tile.pattern, &tile, a, b, c, primitives[i]);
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
        else if (draw->kind != POINTS)
            PER_ISA(cover_any)(tile, (struct primitive_list){ list.items + done, end - done });
        for (size_t i = done; i < end && draw->kind == POINTS; i++) {
            const struct screen_vertex *point =
                &pass->vertices[draw->first_vertex + list.items[i] - draw->first];
            cover_point(tile, point, point_radius(draw, point), list.items[i]);
        }
    }
}
