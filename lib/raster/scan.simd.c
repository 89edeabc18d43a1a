/* Any primitive as patches of samples, for the techniques that do more than keep the nearest. It
 * covers the same samples as cover.simd.c, and gives a triangle the same nearness every time. */
#include "base/simd_math.h"
#include "raster/blocks.h"

void PER_ISA(scan_begin)(struct scan *scan, const struct tile *tile, const struct pass *pass,
                         void (*take)(void *context, struct patch *patch), void *context)
{
    scan->tile = tile;
    scan->pass = pass;
    scan->take = take;
    scan->context = context;
    scan->limit = tile->box;
    scan->cut = -1;
    scan->patch.draw = pass->draws.items;
}

/* A z-buffer's steps are even in nearness, and a w-buffer's in depth. Returns the step there. */
static float round_depths(const struct scan *scan, struct patch *patch)
{
    const struct render_settings *settings = &scan->tile->view->renderer->settings;
    const struct projection *view = &scan->tile->view->pass.view;
    bool by_depth = settings->visibility == VISIBILITY_W && !view->parallel;
    double far = fmax(view->depths[1], 1e-3);
    double range = view->parallel ? view->depths[1] - view->depths[0]
                   : by_depth     ? far
                                  : 1 / fmax(view->depths[0], far / 1000);
    float step = (float)range / (float)(1 << (settings->depth_bits ? settings->depth_bits : 24));
    for (int s = 0; s < scan->tile->pattern->count; s++) {
        vfloat nearness = patch->nearness[s];
        vfloat value = by_depth ? 1 / vmax(nearness, vsplat(1e-20F)) : nearness;
        value = vnearest(value * (1 / step)) * step;
        patch->nearness[s] = by_depth ? 1 / vmax(value, vsplat(step)) : value;
    }
    return by_depth ? step * patch->nearness[0][0] * patch->nearness[0][0] : step;
}

static bool keep_within_cuts(const struct scan *scan, struct patch *patch)
{
    const struct tile *tile = scan->tile;
    vint(*places)[2] = tile->places + patch->block * tile->place_step;
    vint any = { 0 };
    for (int32_t cut = scan->cut; cut >= 0; cut = scan->cuts[cut / 2].earlier) {
        const double *line = scan->cuts[cut / 2].line;
        float start = (float)(line[0] * patch->x + line[1] * patch->y + line[2]);
        if (fabsf(start) > 2 * BLOCK_WIDTH * (float)(fabs(line[0]) + fabs(line[1]))) {
            if ((start < 0) != cut % 2)
                return false;
            continue;
        }
        for (int s = 0; s < tile->pattern->count; s++) {
            vfloat side =
                start + vto_float(BLOCK_X * SUBPIXEL + places[s][0]) * (float)(line[0] / SUBPIXEL) +
                vto_float(BLOCK_Y * SUBPIXEL + places[s][1]) * (float)(line[1] / SUBPIXEL);
            patch->covered[s] &= (side >= 0) ^ -(cut % 2);
        }
    }
    for (int s = 0; s < tile->pattern->count; s++)
        any |= patch->covered[s];
    return vmask_bits(any);
}

ALWAYS_INLINE void hand_over(struct scan *scan)
{
    const struct render_settings *settings = &scan->tile->view->renderer->settings;
    if (scan->cut >= 0 && !keep_within_cuts(scan, &scan->patch))
        return;
    if ((settings->depth_bits || settings->visibility == VISIBILITY_W) &&
        scan->tile->purpose == FOR_PICTURE)
        scan->patch.slack += round_depths(scan, &scan->patch);
    scan->take(scan->context, &scan->patch);
}

ALWAYS_INLINE vint (*enter_block(struct scan *scan, struct block_range range, int i, int j))[2]
{
    struct patch *patch = &scan->patch;
    patch->block = range.first + j * BLOCKS_ACROSS + i;
    patch->x = range.x + i * BLOCK_WIDTH;
    patch->y = range.y + j * BLOCK_HEIGHT;
    return scan->tile->places + patch->block * scan->tile->place_step;
}

/* `values` are the edge functions at the centre of the block's first pixel. */
ALWAYS_INLINE bool cover_block(struct patch *patch, const struct edge_function edges[3],
                               const int64_t values[3], vint (*places)[2], int samples)
{
    vint whole[3], any = { 0 };
    UNROLLED_FOR (int e = 0; e < 3; e++)
        whole[e] = BLOCK_X * edges[e].dx + BLOCK_Y * edges[e].dy +
                   (int32_t)CLAMP(values[e] >> SUBPIXEL_BITS, -(1 << 30), 1 << 30);
    for (int s = 0; s < samples; s++) {
        vint signs = { 0 };
        UNROLLED_FOR (int e = 0; e < 3; e++)
            signs |= whole[e] + ((places[s][0] * edges[e].dx + places[s][1] * edges[e].dy +
                                  (int32_t)(values[e] & (SUBPIXEL - 1))) >>
                                 SUBPIXEL_BITS);
        any |= patch->covered[s] = signs >= 0;
    }
    return vmask_bits(any);
}

static void scan_triangle(struct scan *scan, const struct screen_vertex *a,
                          const struct screen_vertex *b, const struct screen_vertex *c)
{
    const struct tile *tile = scan->tile;
    struct patch *patch = &scan->patch;
    struct triangle_setup setup;
    if (!set_up_triangle(&setup, tile, scan->limit, a, b, c))
        return;
    const struct block_range range = setup.range;
    const struct edge_function *edges = setup.edges;
    double slope_x = setup.slope_x, slope_y = setup.slope_y;
    patch->is_back = patch->draw->kind == TRIANGLES && (setup.area > 0) != patch->draw->flipped;
    int samples = tile->pattern->count;
    for (int j = 0; j < range.down; j++) {
        struct span inner, outer = blocks_in_row(edges, range, j, &inner);
        for (int i = outer.begin; i < outer.end; i++) {
            vint(*places)[2] = enter_block(scan, range, i, j);
            int64_t values[3];
            UNROLLED_FOR (int e = 0; e < 3; e++)
                values[e] = edges[e].value +
                            (int64_t)edges[e].dx * (i * BLOCK_WIDTH * SUBPIXEL + SUBPIXEL / 2) +
                            (int64_t)edges[e].dy * (j * BLOCK_HEIGHT * SUBPIXEL + SUBPIXEL / 2);
            if (i >= inner.begin && i < inner.end)
                for (int s = 0; s < samples; s++)
                    patch->covered[s] = ~(vint){ 0 };
            else if (!cover_block(patch, edges, values, places, samples))
                continue;
            float start = (float)(a->nearness + slope_x * ((patch->x + 0.5) * SUBPIXEL - a->x) +
                                  slope_y * ((patch->y + 0.5) * SUBPIXEL - a->y));
            for (int s = 0; s < samples; s++)
                patch->nearness[s] = start +
                                     vto_float(BLOCK_X * SUBPIXEL + places[s][0]) * (float)slope_x +
                                     vto_float(BLOCK_Y * SUBPIXEL + places[s][1]) * (float)slope_y;
            patch->slack = (float)(2 * (fabs(slope_x) + fabs(slope_y))) +
                           2e-6F * (scan->pass->view.parallel ? 1 : fabsf(start));
            hand_over(scan);
        }
    }
}

static void scan_point(struct scan *scan, const struct screen_vertex *point)
{
    const struct tile *tile = scan->tile;
    struct patch *patch = &scan->patch;
    int radius = point_radius(patch->draw, point);
    struct pixel_box box = pixels_sampling(point_extent(point, radius), tile->pattern, scan->limit);
    struct block_range range = is_empty(box) ? (struct block_range){ 0 } : blocks_under(tile, box);
    for (int k = 0; k < range.across * range.down; k++) {
        vint(*places)[2] = enter_block(scan, range, k % range.across, k / range.across);
        for (int s = 0; s < tile->pattern->count; s++) {
            patch->covered[s] = within_disc(
                point, radius, (BLOCK_X + patch->x) * SUBPIXEL + SUBPIXEL / 2 + places[s][0],
                (BLOCK_Y + patch->y) * SUBPIXEL + SUBPIXEL / 2 + places[s][1]);
            patch->nearness[s] = vsplat(point->nearness);
        }
        patch->is_back = false;
        patch->slack = 0;
        hand_over(scan);
    }
}

/* A rectangle that reaches half its width past each end, and a little towards the eye, so that it
 * shows on a surface in which it lies. */
static void scan_line(struct scan *scan, uint32_t from, uint32_t to)
{
    struct screen_vertex ends[MAX_CLIPPED_CORNERS], corners[4];
    int count = clip_primitive(scan->pass, scan->patch.draw,
                               (uint32_t[]){ MIN(from, to), MAX(from, to) }, 2, ends);
    if (!count)
        return;
    float along[2] = { 1, 0 }, length = 0, radius = scan->patch.draw->radius;
    struct screen_vertex last = ends[0];
    for (int i = 1; i < count; i++) {
        float x = (float)(ends[i].x - ends[0].x), y = (float)(ends[i].y - ends[0].y),
              distance = sqrtf(x * x + y * y);
        if (distance > length) {
            length = distance;
            last = ends[i];
            along[0] = x / distance;
            along[1] = y / distance;
        }
    }
    int x = (int)lrintf(along[0] * radius), y = (int)lrintf(along[1] * radius);
    for (int c = 0; c < 4; c++) {
        int forth = c < 2 ? -1 : 1, aside = c % 2 ? -1 : 1;
        corners[c] = c < 2 ? ends[0] : last;
        corners[c].x += forth * x - aside * y;
        corners[c].y += forth * y + aside * x;
        corners[c].nearness += 2 * (radius / SUBPIXEL + 1) / (float)scan->pass->view.focal *
                               (scan->pass->view.parallel ? 1 : corners[c].nearness);
    }
    scan_triangle(scan, &corners[0], &corners[1], &corners[2]);
    scan_triangle(scan, &corners[1], &corners[3], &corners[2]);
}

void PER_ISA(scan_primitive)(struct scan *scan, uint32_t primitive)
{
    const struct draw *draw = scan->patch.draw = draw_of(scan->pass, scan->patch.draw, primitive);
    scan->patch.primitive = primitive;
    uint32_t corners[3];
    int count = primitive_corners(draw, primitive, corners);
    if (draw->kind == POINTS) {
        scan_point(scan, &scan->pass->vertices[draw->first_vertex + corners[0]]);
    } else if (draw->kind == TRIANGLES) {
        struct screen_vertex polygon[MAX_CLIPPED_CORNERS];
        count = clip_primitive(scan->pass, draw, corners, count, polygon);
        for (int i = 2; i < count; i++)
            scan_triangle(scan, &polygon[0], &polygon[i - 1], &polygon[i]);
    } else {
        for (int c = count == 2; c < count; c++)
            scan_line(scan, corners[c], corners[(c + 1) % count]);
    }
}

void PER_ISA(scan_list)(struct scan *scan, struct primitive_list list)
{
    for (size_t i = 0; i < list.count; i++)
        PER_ISA(scan_primitive)(scan, list.items[i]);
}

struct band_order PER_ISA(order_in_band)(const struct paint_order *order, int band)
{
    struct band_order found = { order,
                                { scratch_alloc(order->pieces.count * sizeof(uint32_t)), 0 } };
    for (uint32_t i = 0; i < order->pieces.count; i++) {
        struct pixel_box box = order->pieces.items[i].box;
        if (box.top / TILE_HEIGHT <= band && box.bottom / TILE_HEIGHT >= band)
            found.pieces.items[found.pieces.count++] = i;
    }
    return found;
}

void PER_ISA(scan_in_order)(struct scan *scan, const struct band_order *order)
{
    scan->cuts = order->order->cuts;
    for (size_t i = 0; i < order->pieces.count; i++) {
        const struct piece *piece = &order->order->pieces.items[order->pieces.items[i]];
        scan->limit = box_within(piece->box, scan->tile->box);
        scan->cut = piece->cut;
        if (!is_empty(scan->limit))
            PER_ISA(scan_primitive)(scan, piece->primitive);
    }
    scan->limit = scan->tile->box;
    scan->cut = -1;
}
