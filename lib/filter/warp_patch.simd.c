#include "base/simd.h"
#include "color/srgb.h"
#include "color/srgb_bytes.h"
#include "filter/alpha_weights.h"
#include "filter/warp_plan.h"
#include "image/background.h"
#include "image/samples.h"

#include <float.h>

enum { ROWS_AHEAD = 8, LINE = 64 }; /* the hardware cannot foresee a jump to the next row */

void PER_ISA(warp_copy_box)(const struct source *self, struct warp_box box, uint8_t *out)
{
    const struct warp_plan *plan = self->state;
    const struct source *in = self->input;
    enum edge edge = plan->edge == EDGE_CLAMP ? EDGE_CLAMP : EDGE_MIRROR;
    size_t size = plan->pixel_bytes, bytes = box.width * size;
    bool inside = box.x >= 0 && box.x + box.width <= in->info.width;
    for (int y = box.y, end = box.y + box.height; y < end; y++, out += bytes) {
        const uint8_t *row = source_edge_row(in, y, edge);
        if (!inside) {
            edge_copy(out, row, box.x, box.x + box.width, in->info.width, size, edge);
            continue;
        }
        const uint8_t *later = source_edge_row(in, MIN(y + ROWS_AHEAD, end - 1), edge);
        for (size_t i = 0; i < bytes; i += LINE) {
            __builtin_prefetch(later + box.x * size + i);
            memcpy(out + i, row + box.x * size + i, LINE);
        }
    }
}

bool PER_ISA(warp_read_light)(const struct source *self, struct warp_box box, float *values)
{
    const struct warp_plan *plan = self->state;
    const struct source *in = self->input;
    if (!plan->byte_light || box.x < 0 || box.x + box.width > in->info.width || box.y < 0 ||
        box.y + box.height > in->info.height)
        return false;
    size_t left = box.x * plan->pixel_bytes, count = box.width * plan->pixel_bytes;
    for (int y = box.y, end = box.y + box.height; y < end; y++, values += count) {
        const uint8_t *later = in->row[MIN(y + ROWS_AHEAD, end - 1)] + left;
        for (size_t i = 0; i < count + LINE; i += LINE)
            __builtin_prefetch(later + i);
        srgb_bytes_to_light(values, in->row[y] + left, count);
    }
    return true;
}

struct warp_patch PER_ISA(warp_decode)(const struct source *self, const uint8_t *stored,
                                       size_t pixels, float *values, bool force_pairs)
{
    const struct warp_plan *plan = self->state;
    const struct image_info *info = &self->info;
    size_t count = pixels * info->channels;
    if (plan->byte_light)
        srgb_bytes_to_light(values, stored, count);
    else if (plan->light_table)
        srgb_load_light(values, stored, pixels, info, plan->light_table);
    else
        load_levels(values, stored, count, info);
    weigh_by_alpha(values, pixels, info, false);
    if (info->type != SAMPLE_FLOAT ||
        (!force_pairs && !samples()->count_outside(values, count, -FLT_MAX, FLT_MAX)))
        return (struct warp_patch){ values, info->channels };
    for (size_t i = count; i-- > 0;) {
        float value = values[i];
        values[2 * i] = isnan(value) ? 0 : value;
        values[2 * i + 1] = isnan(value) ? 0 : 1;
    }
    return (struct warp_patch){ values, 2 * info->channels };
}

/* A bit for each of LANES pixels that the input's outline crosses. */
ALWAYS_INLINE unsigned on_outline(const float *cover)
{
    return vmask_bits((vload(cover) > 0) & (vload(cover) < 1));
}

static void lay_on_background(float *values, const float *cover, int width, const float *background,
                              int channels)
{
    for (int first = 0; first < width; first += LANES)
        for (unsigned bits = on_outline(cover + first); bits; bits &= bits - 1) {
            int x = first + __builtin_ctz(bits);
            float *pixel = values + (size_t)x * channels;
            for (int c = 0; c < channels; c++)
                pixel[c] = background[c] + cover[x] * (pixel[c] - background[c]);
        }
}

static void fill_uncovered(const struct warp_plan *plan, uint8_t *out, const float *cover,
                           int width)
{
    uint64_t bare = 0;
    _Static_assert(TILE_WIDTH <= 64, "a row of a tile fits a word");
    for (int x = 0; x < width; x += LANES)
        bare |= (uint64_t)vmask_bits((vload(cover + x) <= 0) & (LANE_INDEX + x < width)) << x;
    while (bare) {
        uint64_t later = bare & (bare + (bare & -bare)); /* without its first run of ones */
        fill_pixels(out + __builtin_ctzll(bare) * plan->pixel_bytes, plan->background,
                    __builtin_popcountll(bare ^ later), plan->pixel_bytes);
        bare = later;
    }
}

void PER_ISA(warp_outline_bytes)(const struct warp_plan *plan, uint8_t *out, const float *cover,
                                 int width)
{
    for (int first = 0; first < width; first += LANES)
        for (unsigned bits = on_outline(cover + first); bits; bits &= bits - 1) {
            int x = first + __builtin_ctz(bits);
            uint8_t *pixel = out + x * plan->pixel_bytes;
            for (size_t c = 0; c < plan->pixel_bytes; c++)
                pixel[c] = (uint8_t)lrintf(cover[x] * (float)pixel[c] +
                                           (1 - cover[x]) * (float)plan->background[c]);
        }
    fill_uncovered(plan, out, cover, width);
}

void PER_ISA(warp_store)(const struct source *self, const struct warp_tile *tile,
                         struct warp_box box, struct warp_patch sums, const float *background)
{
    const struct warp_plan *plan = self->state;
    const struct image_info *info = &self->info;
    size_t count = (size_t)box.width * info->channels;
    float *values = sums.values;
    if (sums.depth > info->channels)
        for (size_t i = 0; i < count; i++)
            values[i] = values[2 * i + 1] < 0.499F ? NAN : values[2 * i] / values[2 * i + 1];
    if (tile->partial && plan->soft_outline)
        lay_on_background(values, tile->cover + grid_index(box.x, box.y), box.width, background,
                          info->channels);
    weigh_by_alpha(values, box.width, info, true);
    uint8_t *out = self->row[tile->y + box.y] + (tile->x + box.x) * plan->pixel_bytes;
    if (plan->byte_light)
        srgb_light_to_bytes(out, values, count);
    else if (plan->light_table)
        srgb_store_light(out, values, box.width, info);
    else
        store_levels(out, values, count, info);
    if (tile->partial)
        fill_uncovered(plan, out, tile->cover + grid_index(box.x, box.y), box.width);
}
