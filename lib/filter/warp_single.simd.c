/* The parts of a warp that go a pixel at a time. */
#include "filter/kernels_simd.h"
#include "filter/warp_work.h"

/* The dx for which |slope * dx + shear * dy| is within the radius: lean * dy, give or take. */
struct strip {
    float lean, reach;
};

static struct strip strip_of(float slope, float shear, float radius)
{
    return fabsf(slope) < 1e-12F ? (struct strip){ 0, INFINITY }
                                 : (struct strip){ -shear / slope, radius / fabsf(slope) };
}

/* Cuts a run short where the mirror turns it, and moves it onto the picture, which is quicker to
 * read. Returns -1 if it then runs backwards, or else 1. */
static int fold_run(const struct work *work, struct warp_box *run)
{
    const struct image_info *from = &work->self->input->info;
    if (work->plan->edge == EDGE_CLAMP)
        return 1;
    struct warp_box place = in_input(work, *run);
    int x = edge_index(EDGE_MIRROR, place.x, from->width);
    bool backwards = edge_index(EDGE_MIRROR, place.x + 1, from->width) <= x;
    bool turns = edge_index(EDGE_MIRROR, place.x + 1, from->width) == x;
    run->width = turns ? 1 : MIN(run->width, backwards ? x + 1 : from->width - x);
    run->x += (backwards ? x + 1 - run->width : x) - place.x;
    run->y += edge_index(EDGE_MIRROR, place.y, from->height) - place.y;
    return backwards ? -1 : 1;
}

struct shape {
    float xx, xy, yy, stretch_x, stretch_y;
};

/* `dx` is of the first taps, and goes on `way`. Returns the weights' sums by lane. */
ALWAYS_INLINE vfloat weigh_run(float *restrict weights, int count, enum filter filter,
                               const struct shape *shape, vfloat dx, float dy, int way)
{
    vfloat total = { 0 };
    for (int i = 0; i < count; i += LANES) {
        vfloat at = dx + (float)(i * way);
        vfloat weight =
            vfilter_weight(filter, shape->xx * at + shape->xy * dy, vsplat(shape->stretch_x)) *
            vfilter_weight(filter, shape->xy * at + shape->yy * dy, vsplat(shape->stretch_y));
        vstore(weights + i, weight);
        total += (vfloat)((vint)weight & (LANE_INDEX + i < count));
    }
    return total;
}

/* Several sums at once, since each addition waits for the last. */
static void add_weighted(float *sums, const float *values, const float *weights, int count,
                         size_t depth)
{
    for (size_t c = 0; c < depth; c += 4) {
        vquad parts[4] = { 0 };
        const float *at = values + c;
        int i = 0;
        for (; i + 4 <= count; i += 4)
            UNROLLED_FOR (int k = 0; k < 4; k++, at += depth)
                parts[k] += weights[i + k] * load_quad(at);
        for (; i < count; i++, at += depth)
            parts[0] += weights[i] * load_quad(at);
        vquad sum = load_quad(sums + c) + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
        memcpy(sums + c, &sum, sizeof sum);
    }
}

/* One pixel whose filter is too large or too far from its neighbours' to share their patch. It
 * reads its own rows, so that the work follows the area that it spans. */
void PER_ISA(warp_filter_alone)(const struct work *work, int x, int y)
{
    enum { BEYOND = 64 }; /* pixels past the border that still count */
    const struct warp_tile *tile = work->tile;
    const struct image_info *from = &work->self->input->info;
    int at = grid_index(x, y), depth = from->channels * (from->type == SAMPLE_FLOAT ? 2 : 1);
    int longest = MIN(PATCH_SAMPLES / from->channels, MOST_TAPS);
    float u = tile->u[at], v = tile->v[at], total = 0, *weights = (float *)work->weights;
    float xx = tile->widened ? tile->xx[at] : 1, yy = tile->widened ? tile->yy[at] : 1;
    float xy = tile->widened ? tile->xy[at] : 0;
    float reach = work->radius * (xx + fabsf(xy)) / fmaxf(xx * yy - xy * xy, 1e-13F);
    float left = (float)-tile->origin_x - u, top = (float)-tile->origin_y - v;
    const struct shape shape = { xx, xy, yy, 1 / hypotf(xx, xy), 1 / hypotf(xy, yy) };
    enum filter filter = work->plan->filter;
    const struct strip strips[] = { strip_of(xx, xy, work->radius),
                                    strip_of(xy, yy, work->radius) };
    memset(work->sums, 0, depth * sizeof(float));
    int row = 0, last_row = -1;
    if (!isnan(u)) {
        row = (int)ceilf(v + fmaxf(-reach, fminf(top, 0) - BEYOND));
        last_row = (int)floorf(v + fminf(reach, fmaxf(top + (float)from->height, 0) + BEYOND));
    }
    for (; row <= last_row; row++) {
        float dy = (float)row - v;
        float low = MIN(left, 0) - BEYOND, high = MAX(left + (float)from->width, 0) + BEYOND;
        for (int i = 0; i < 2; i++) {
            low = MAX(strips[i].lean * dy - strips[i].reach, low);
            high = MIN(strips[i].lean * dy + strips[i].reach, high);
        }
        if (low > high)
            continue;
        vfloat row_total = { 0 };
        for (int first = (int)ceilf(u + low), end = (int)floorf(u + high) + 1; first < end;) {
            struct warp_box run = { first, row, MIN(longest, end - first), 1 };
            int way = fold_run(work, &run), start = way > 0 ? first : first + run.width - 1;
            vfloat dx = vto_float(LANE_INDEX * way + start) - u;
            row_total += filter == FILTER_LANCZOS
                             ? weigh_run(weights, run.width, FILTER_LANCZOS, &shape, dx, dy, way)
                             : weigh_run(weights, run.width, filter, &shape, dx, dy, way);
            add_weighted(work->sums, read_patch(work, run, true).values, weights, run.width, depth);
            first += run.width;
        }
        total += (float)vsum(row_total);
    }
    for (int c = 0; c < depth; c++)
        work->sums[c] /= total;
    PER_ISA(warp_store)
    (work->self, tile, (struct warp_box){ x, y, 1, 1 }, (struct warp_patch){ work->sums, depth },
     work->background);
}

ALWAYS_INLINE void pick_nearest(const struct work *work, size_t size)
{
    const struct warp_tile *tile = work->tile;
    const struct source *in = work->self->input;
    enum edge edge = work->plan->edge == EDGE_MIRROR ? EDGE_MIRROR : EDGE_CLAMP;
    for (int y = 0; y < tile->height; y++) {
        uint8_t *out = work->self->row[tile->y + y] + tile->x * size;
        for (int x = 0, at = grid_index(0, y); x < tile->width; x += LANES, at += LANES) {
            vfloat u = vload(tile->u + at), v = vload(tile->v + at);
            vint shows = u > -INFINITY;
            vint column = vtruncate(vfloor((vfloat)((vint)u & shows) + 0.5F)) + tile->origin_x;
            vint row = vtruncate(vfloor((vfloat)((vint)v & shows) + 0.5F)) + tile->origin_y;
            for (int i = 0; i < MIN(LANES, tile->width - x); i++, out += size)
                memcpy(out,
                       shows[i] ? source_edge_row(in, row[i], edge) +
                                      edge_index(edge, column[i], in->info.width) * size
                                : work->plan->background,
                       size);
        }
    }
}

void PER_ISA(warp_pick_nearest)(const struct work *work)
{
    FOR_PIXEL_BYTES(work->plan->pixel_bytes, pick_nearest, work);
}
