#include "base/simd.h"
#include "color/srgb.h"
#include "filter/warp_plan.h"
#include "image/samples.h"

#include <float.h>

void PER_ISA(warp_copy_box)(const struct source *self, struct warp_box box, uint8_t *out)
{
    enum { ROWS_AHEAD = 8, LINE = 64 }; /* the hardware cannot foresee a jump to the next row */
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

ALWAYS_INLINE void scale_colors(float *values, size_t pixels, size_t channels, bool divide)
{
    for (size_t i = 0; i < pixels; i++, values += channels) {
        float alpha = values[channels - 1];
        float factor = !divide ? alpha : alpha < 1e-7F ? 0 : 1 / alpha;
        for (size_t c = 0; c < channels; c++)
            values[c] *= c < channels - 1 ? factor : 1;
    }
}

ALWAYS_INLINE void weigh_by_alpha(float *values, size_t pixels, const struct image_info *info,
                                  bool undo)
{
    if (info->alpha && info->channels == 4)
        scale_colors(values, pixels, 4, undo);
    else if (info->alpha)
        scale_colors(values, pixels, info->channels, undo);
}

struct warp_patch PER_ISA(warp_decode)(const struct source *self, const uint8_t *stored,
                                       size_t pixels, float *values, bool force_pairs)
{
    const struct warp_plan *plan = self->state;
    const struct image_info *info = &self->info;
    size_t count = pixels * info->channels;
    if (plan->light_table)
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

static void lay_on_background(float *values, const float *cover, int width, const float *background,
                              int channels)
{
    for (int x = 0; x < width; x++, values += channels)
        for (int c = 0; c < channels && cover[x] < 1; c++)
            values[c] = background[c] + cover[x] * (values[c] - background[c]);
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
    if (plan->light_table)
        srgb_store_light(out, values, box.width, info);
    else
        store_levels(out, values, count, info);
    const float *cover = tile->cover + grid_index(box.x, box.y);
    for (int x = 0; x < box.width && tile->partial; x++)
        if (cover[x] <= 0)
            memcpy(out + x * plan->pixel_bytes, plan->background, plan->pixel_bytes);
}
