/* The parts of a warp that go a pixel at a time. */
#include "filter/kernels_simd.h"
#include "filter/warp_work.h"

/* Narrows [*low, *high] to the d for which |slope * d + offset| is within the radius. */
static void clip_to_filter(float *low, float *high, float slope, float offset, float radius)
{
    if (fabsf(slope) < 1e-12F)
        return;
    *low = fmaxf(*low, -offset / slope - radius / fabsf(slope));
    *high = fminf(*high, -offset / slope + radius / fabsf(slope));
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
    vfloat stretch_x = vsplat(1 / hypotf(xx, xy)), stretch_y = vsplat(1 / hypotf(xy, yy));
    memset(work->sums, 0, depth * sizeof(float));
    int row = 0, last_row = -1;
    if (!isnan(u)) {
        row = (int)ceilf(v + fmaxf(-reach, fminf(top, 0) - BEYOND));
        last_row = (int)floorf(v + fminf(reach, fmaxf(top + (float)from->height, 0) + BEYOND));
    }
    for (; row <= last_row; row++) {
        float dy = (float)row - v;
        float low = fminf(left, 0) - BEYOND, high = fmaxf(left + (float)from->width, 0) + BEYOND;
        clip_to_filter(&low, &high, xx, xy * dy, work->radius);
        clip_to_filter(&low, &high, xy, yy * dy, work->radius);
        if (low > high)
            continue;
        float row_total = 0;
        for (int first = (int)ceilf(u + low), end = (int)floorf(u + high) + 1; first < end;
             first += longest) {
            int count = MIN(longest, end - first);
            const float *values =
                read_patch(work, (struct warp_box){ first, row, count, 1 }, true).values;
            for (int i = 0; i < count; i += LANES) {
                vfloat dx = vto_float(LANE_INDEX + first + i) - u;
                vstore(weights + i,
                       vfilter_weight(work->plan->filter, xx * dx + xy * dy, stretch_x) *
                           vfilter_weight(work->plan->filter, xy * dx + yy * dy, stretch_y));
            }
            for (int c = 0; c < depth; c += 4) {
                vquad sum = { 0 };
                for (int i = 0; i < count; i++) {
                    sum += weights[i] * load_quad(values + (size_t)i * depth + c);
                    row_total += c ? 0 : weights[i];
                }
                sum += load_quad(work->sums + c);
                memcpy(work->sums + c, &sum, sizeof sum);
            }
        }
        total += row_total;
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
