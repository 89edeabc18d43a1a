#include "base/simd.h"
#include "filter/warp_plan.h"
#include "geometry/homography.h"
#include "geometry/lens.h"

static const float FARTHEST = 1 << 22; /* positions stay exact as whole numbers */

/* The span is held to this where nothing bounds the work: in flow, and in repeats of the input. */
static const float UNBOUNDED_SPAN = 16;

/* The inverse map from offsets in the tile to offsets from the origin. Both are small, which lets
 * floats place a pixel precisely in the largest image. */
static void localise(const struct source *self, struct warp_tile *tile, float local[3][3])
{
    const struct warp_plan *plan = self->state;
    const struct image_info *from = &self->input->info;
    double corner[2] = { tile->x, tile->y };
    homography_apply(plan->inverse, corner);
    tile->origin_x = (int)fmin(fmax(corner[0], -from->width), 2 * from->width);
    tile->origin_y = (int)fmin(fmax(corner[1], -from->height), 2 * from->height);
    double map[3][3] = { { 1, 0, tile->x }, { 0, 1, tile->y }, { 0, 0, 1 } };
    homography_append(map, plan->inverse);
    homography_append(
        map, (double[3][3]){ { 1, 0, -tile->origin_x }, { 0, 1, -tile->origin_y }, { 0, 0, 1 } });
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            local[i][j] = (float)map[i][j];
}

/* `border` is 1 to place the pixels around the tile too. */
ALWAYS_INLINE void place_by_matrix(struct warp_tile *tile, const float local[3][3], int border,
                                   bool projective)
{
    int width = tile->width + border, height = tile->height + border;
    for (int x = -border; x < width; x += LANES) {
        vfloat column = vto_float(LANE_INDEX + x), top[3];
        float down[3];
        for (int i = 0; i < 3; i++) {
            top[i] = local[i][0] * column + local[i][2];
            down[i] = local[i][1];
        }
        for (int y = -border; y < height; y++) {
            vfloat u = top[0] + down[0] * (float)y, v = top[1] + down[1] * (float)y;
            if (projective) {
                vfloat divisor = top[2] + down[2] * (float)y;
                vfloat scale = vselect(divisor > 0, 1 / divisor, vsplat(NAN));
                u *= scale;
                v *= scale;
            }
            vstore(tile->u + grid_index(x, y), u);
            vstore(tile->v + grid_index(x, y), v);
        }
    }
}

static void bend_by_lens(const struct warp_plan *plan, struct warp_tile *tile)
{
    const double(*K)[3] = plan->camera.K;
    float fx = (float)K[0][0], fy = (float)K[1][1], skew = (float)K[0][1], k[5];
    float cx = (float)(K[0][2] - tile->origin_x), cy = (float)(K[1][2] - tile->origin_y);
    float limit = plan->valid_square;
    for (int i = 0; i < COUNT(k); i++)
        k[i] = (float)plan->camera.dist[i];
    for (int row = -1; row <= tile->height; row++)
        for (int at = grid_index(-1, row); at <= grid_index(tile->width, row); at += LANES) {
            vfloat y = (vload(tile->v + at) - cy) * (1 / fy);
            vfloat x = (vload(tile->u + at) - cx - skew * y) * (1 / fx);
            x = vselect(x * x + y * y < limit, x, vsplat(NAN));
            LENS_DISTORT(x, y, k);
            vstore(tile->u + at, fx * x + skew * y + cx);
            vstore(tile->v + at, fy * y + cy);
        }
}

static void place_by_flow(const struct source *flow, struct warp_tile *tile)
{
    tile->origin_x = tile->x;
    tile->origin_y = tile->y;
    int width = tile->width;
    for (int y = -1; y <= tile->height; y++) {
        const float *vectors =
            (const float *)flow->row[CLAMP(tile->y + y, 0, flow->info.height - 1)];
        float *restrict u = tile->u + grid_index(0, y), *restrict v = tile->v + grid_index(0, y);
        vectors += 2 * (size_t)tile->x;
        for (int x = 0; x < width; x++) {
            u[x] = (float)x + vectors[2 * (size_t)x];
            v[x] = (float)y + vectors[2 * (size_t)x + 1];
        }
        for (int x = -1; x <= width; x += width + 1) {
            ptrdiff_t inside = edge_index(EDGE_CLAMP, tile->x + x, flow->info.width) - tile->x;
            u[x] = (float)x + vectors[2 * inside];
            v[x] = (float)y + vectors[2 * inside + 1];
        }
    }
}

/* The change of (u, v) for a step. The shorter of the steps to either side is taken, so that a
 * break in a flow field does not pass for shrinking. */
ALWAYS_INLINE void slope(const struct warp_tile *tile, int at, int step, vfloat *du, vfloat *dv)
{
    vfloat u = vload(tile->u + at), v = vload(tile->v + at);
    vfloat back_u = u - vload(tile->u + at - step), back_v = v - vload(tile->v + at - step);
    vfloat on_u = vload(tile->u + at + step) - u, on_v = vload(tile->v + at + step) - v;
    vfloat back = vmin(back_u * back_u + back_v * back_v, vsplat(INFINITY));
    vint onward = on_u * on_u + on_v * on_v < back, known = onward | (back < INFINITY);
    *du = (vfloat)((vint)vselect(onward, on_u, back_u) & known);
    *dv = (vfloat)((vint)vselect(onward, on_v, back_v) & known);
}

/* 1 over the filter's width for a squared span. */
ALWAYS_INLINE vfloat narrowing(vfloat square, vfloat limit)
{
    vfloat span = vmin(vsqrt(vmax(square, vsplat(1))), limit);
    return 1 / vmax(vmin(span, 1 + 2 * (span - WIDENING_SPAN)), vsplat(1));
}

/* A pixel spans the ellipse of JJ' = [a b; b c]. The filter is narrowed along each of its axes.
 * Returns the lanes that it widens. */
ALWAYS_INLINE vint fit_filter(struct warp_tile *tile, int at, vfloat a, vfloat b, vfloat c,
                              vfloat limit)
{
    vfloat mean = (a + c) / 2, lean = (a - c) / 2, spread = vsqrt(lean * lean + b * b);
    vint widened = mean + spread > WIDENING_SPAN * WIDENING_SPAN;
    vfloat xx = vsplat(1), xy = vsplat(0), yy = vsplat(1);
    if (vmask_bits(widened)) {
        vfloat major = narrowing(mean + spread, limit), minor = narrowing(mean - spread, limit);
        vfloat turn = (major - minor) / vmax(2 * spread, vsplat(1e-20F));
        xx = vmax((major + minor) / 2 + turn * lean, major);
        yy = vmax((major + minor) / 2 - turn * lean, major);
        xy = turn * b;
    }
    vstore(tile->xx + at, xx);
    vstore(tile->xy + at, xy);
    vstore(tile->yy + at, yy);
    return widened;
}

/* The share of a pixel that lies between two lines, from its squared span across them. */
ALWAYS_INLINE vfloat share_between(vfloat position, float low, float high, vfloat square)
{
    vfloat scale = 1 / vsqrt(vmax(square, vsplat(1e-12F)));
    return vmax(vclamp(0.5F + (position - low) * scale, 0, 1) +
                    vclamp(0.5F + (high - position) * scale, 0, 1) - 1,
                vsplat(0));
}

/* The input's outline, from the origin. */
struct outline {
    float left, right, top, bottom;
};

static struct outline outline_of(const struct source *self, const struct warp_tile *tile)
{
    float left = -0.5F - (float)tile->origin_x, top = -0.5F - (float)tile->origin_y;
    return (struct outline){ left, left + (float)self->input->info.width, top,
                             top + (float)self->input->info.height };
}

/* A clamped picture no longer changes along an axis once the filter lies wholly past its border.
 * `square` is the squared span along that axis. Returns the lanes where it still does. */
ALWAYS_INLINE vint meets_picture(vfloat depth_inside, vfloat square, float radius)
{
    return -depth_inside < radius * vclamp(vsqrt(square), 1, UNBOUNDED_SPAN);
}

/* `steady` is the matrix of an affine map that widens no filter, or else NULL. */
ALWAYS_INLINE void measure(const struct source *self, struct warp_tile *tile,
                           const float steady[3][3])
{
    const struct warp_plan *plan = self->state;
    const struct outline line = outline_of(self, tile);
    bool bounded = plan->edge == EDGE_ZERO, soft = bounded && plan->soft_outline;
    vfloat limit = vsplat(plan->map == MAP_FLOW ? UNBOUNDED_SPAN : MAX_SIDE);
    float radius = plan->radius;
    vint widened = { 0 }, partial = { 0 };
    for (int y = 0; y < tile->height; y++)
        for (int x = 0, at = grid_index(0, y); x < tile->width; x += LANES, at += LANES) {
            vfloat u = vload(tile->u + at), v = vload(tile->v + at), ux, vx, uy, vy;
            if (steady) {
                ux = vsplat(steady[0][0]), uy = vsplat(steady[0][1]);
                vx = vsplat(steady[1][0]), vy = vsplat(steady[1][1]);
            } else {
                slope(tile, at, 1, &ux, &vx);
                slope(tile, at, GRID_STRIDE, &uy, &vy);
            }
            vfloat a = ux * ux + uy * uy, b = ux * vx + uy * vy, c = vx * vx + vy * vy;
            vint inside = (u >= line.left) & (u < line.right) & (v >= line.top) & (v < line.bottom);
            vint shows = bounded ? inside : (vabs(u) < INFINITY) & (vabs(v) < INFINITY);
            vfloat cover = -vto_float(shows);
            vfloat across = vmin(u - line.left, line.right - u);
            vfloat down = vmin(v - line.top, line.bottom - v);
            if (soft && vmask_bits((4 * across * across < a) | (4 * down * down < c)))
                cover = share_between(u, line.left, line.right, a) *
                        share_between(v, line.top, line.bottom, c);
            vint real = LANE_INDEX + x < tile->width;
            cover = (vfloat)((vint)cover & real);
            vstore(tile->cover + at, cover);
            partial |= (cover < 1) & real;
            if (!steady && plan->edge == EDGE_CLAMP) {
                vint along_x = meets_picture(across, a, radius),
                     along_y = meets_picture(down, c, radius);
                a = (vfloat)((vint)a & along_x);
                b = (vfloat)((vint)b & along_x & along_y);
                c = (vfloat)((vint)c & along_y);
            }
            if (!steady)
                widened |=
                    (cover > 0) &
                    fit_filter(tile, at, a, b, c,
                               bounded ? limit : vselect(inside, limit, vsplat(UNBOUNDED_SPAN)));
        }
    tile->partial = vmask_bits(partial);
    tile->widened = vmask_bits(widened) && plan->filter != FILTER_NEAREST;
}

/* Leaves every position either NaN or safe to look at. */
static void confine(const struct source *self, struct warp_tile *tile)
{
    const struct warp_plan *plan = self->state;
    struct outline line = { -FARTHEST, FARTHEST, -FARTHEST, FARTHEST };
    if (plan->edge != EDGE_MIRROR)
        line = outline_of(self, tile);
    if (plan->edge == EDGE_CLAMP) { /* far enough out for the filter to see only the border */
        float margin = plan->radius * (tile->widened ? UNBOUNDED_SPAN : 1);
        line = (struct outline){ line.left - margin, line.right + margin, line.top - margin,
                                 line.bottom + margin };
    }
    for (int y = 0; y < tile->height; y++)
        for (int at = grid_index(0, y); at < grid_index(tile->width, y); at += LANES) {
            vfloat hidden = (vfloat)(vload(tile->cover + at) <= 0); /* all ones is a NaN */
            vstore(tile->u + at, vclamp(vload(tile->u + at), line.left, line.right) + hidden);
            vstore(tile->v + at, vclamp(vload(tile->v + at), line.top, line.bottom) + hidden);
        }
}

enum overlap { CROSSING, WITHIN, BEYOND };

/* Where an affine map's tile lies, with a margin of two pixels of each image. */
static enum overlap find_overlap(struct outline line, const float local[3][3])
{
    const float sides[2][2] = { { line.left, line.right }, { line.top, line.bottom } };
    bool within = true;
    for (int i = 0; i < 2; i++) {
        float middle = (local[i][0] * TILE_WIDTH + local[i][1] * TILE_HEIGHT) / 2 + local[i][2];
        float half = fabsf(local[i][0]) * (TILE_WIDTH + 4) / 2 +
                     fabsf(local[i][1]) * (TILE_HEIGHT + 4) / 2 + 2;
        if (middle + half < sides[i][0] || middle - half > sides[i][1])
            return BEYOND;
        within &= middle - half > sides[i][0] && middle + half < sides[i][1];
    }
    return within ? WITHIN : CROSSING;
}

/* Whether a smooth map's tile lies well inside the input and widens no filter. A coarse lattice of
 * its pixels tells that, if there is some room to spare. */
static bool is_plain_tile(const struct source *self, const struct warp_tile *tile)
{
    enum { ROWS = 4 };
    static const float SPARE = 2, MOST_SPAN = WIDENING_SPAN - 0.02F;
    const struct outline line = outline_of(self, tile);
    for (int j = 0; j <= ROWS; j++)
        for (int x = 0, y = j * (tile->height - 1) / ROWS; x < tile->width; x += LANES) {
            int at = grid_index(x, y);
            vfloat u = vload(tile->u + at), v = vload(tile->v + at);
            vfloat ux = vload(tile->u + at + 1) - u, uy = vload(tile->u + at + GRID_STRIDE) - u;
            vfloat vx = vload(tile->v + at + 1) - v, vy = vload(tile->v + at + GRID_STRIDE) - v;
            vfloat a = ux * ux + uy * uy, b = ux * vx + uy * vy, c = vx * vx + vy * vy;
            vint plain =
                (u > line.left + SPARE) & (u < line.right - SPARE) & (v > line.top + SPARE) &
                (v < line.bottom - SPARE) &
                ((a + c) / 2 + vsqrt((a - c) * (a - c) / 4 + b * b) < MOST_SPAN * MOST_SPAN);
            if (vmask_bits(~plain & (LANE_INDEX + x < tile->width)))
                return false;
        }
    return true;
}

bool PER_ISA(warp_place)(const struct source *self, struct warp_tile *tile)
{
    const struct warp_plan *plan = self->state;
    float local[3][3];
    if (plan->map == MAP_FLOW) {
        place_by_flow(self->inputs[1], tile);
    } else {
        localise(self, tile, local);
        enum overlap overlap =
            plan->map == MAP_AFFINE ? find_overlap(outline_of(self, tile), local) : CROSSING;
        if (overlap == BEYOND && plan->edge == EDGE_ZERO)
            return false;
        if (plan->map == MAP_AFFINE &&
            (plan->span <= WIDENING_SPAN || plan->filter == FILTER_NEAREST)) {
            place_by_matrix(tile, local, 0, false);
            tile->partial = tile->widened = false;
            if (overlap != WITHIN) {
                measure(self, tile, local);
                confine(self, tile);
            }
            return true;
        }
        place_by_matrix(tile, local, 1, true);
    }
    if (plan->map == MAP_LENS)
        bend_by_lens(plan, tile);
    tile->partial = tile->widened = false;
    if (plan->map != MAP_FLOW && tile->width % LANES == 0 && is_plain_tile(self, tile))
        return true;
    measure(self, tile, NULL);
    confine(self, tile);
    return true;
}
