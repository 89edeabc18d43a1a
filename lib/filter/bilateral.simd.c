/* The bilateral filter of Tomasi and Manduchi, summed exactly over a disc, on planar tiles. */
#include "base/simd.h"
#include "filter/smooth_bands.h"
#include "image/samples.h"

enum { TILE = 256 }; /* pixels */

struct tile {
    float *values; /* [channel][row][column], with the window's margin all round */
    size_t row_stride, plane_stride;
    /* A weight is 2 to the power of nearness + by_range * (squared distance in colour). */
    float by_range, *nearness;
    int *reach; /* by row of the disc */
};

static void lay_out_disc(struct tile *tile, const struct window *window)
{
    int radius = window->radius;
    size_t side = 2 * (size_t)radius + 1;
    double by_space = -M_LOG2E / 2 / pow(fmax(window->sigma, 1e-3), 2);
    float *nearness = tile->nearness = scratch_alloc(side * side * sizeof(float));
    tile->by_range = (float)(-M_LOG2E / 2 / pow(window->range_sigma, 2));
    tile->reach = scratch_alloc(side * sizeof(int));
    for (int dy = -radius; dy <= radius; dy++) {
        int reach = tile->reach[dy + radius] = (int)sqrt(radius * radius - dy * dy);
        for (int dx = -reach; dx <= reach; dx++)
            *nearness++ = (float)((dx * dx + dy * dy) * by_space);
    }
}

static void load_tile(const struct tile *tile, const struct source *self, struct span rows, int x,
                      int pixels, uint8_t *stored, float *levels)
{
    const struct window *window = self->state;
    const struct image_info *from = &self->input->info;
    int radius = window->radius;
    size_t channels = from->channels, wide = pixels + 2 * radius;
    float *row = tile->values;
    for (int y = rows.begin - radius; y < rows.end + radius; y++, row += tile->row_stride) {
        edge_copy(stored, source_edge_row(self->input, y, window->edge), x - radius,
                  x + pixels + radius, from->width, channels * sample_bytes(from->type),
                  window->edge);
        load_levels(levels, stored, wide * channels, from);
        for (size_t c = 0; c < channels; c++)
            for (size_t i = 0; i < wide; i++)
                row[c * tile->plane_stride + i] = levels[i * channels + c];
    }
}

/* `sums` gets the weighted mean of each channel's difference from the centre. */
ALWAYS_INLINE void filter_vector(vfloat *restrict sums, const struct tile *tile,
                                 const float *center, const struct window *window, size_t channels,
                                 bool are_bytes)
{
    float by_range = tile->by_range;
    const float *nearness = tile->nearness;
    int radius = window->radius;
    vfloat total = { 0 };
    for (size_t c = 0; c < channels; c++)
        sums[c] = (vfloat){ 0 };
    for (int dy = -radius; dy <= radius; dy++) {
        int reach = tile->reach[dy + radius];
        const float *other = center + dy * (ptrdiff_t)tile->row_stride - reach;
        for (int dx = -reach; dx <= reach; dx++, other++) {
            vfloat distance = { 0 };
            for (size_t c = 0; c < channels; c++) {
                vfloat change =
                    vload(other + c * tile->plane_stride) - vload(center + c * tile->plane_stride);
                distance += change * change;
            }
            /* Held above 2^-60, so that no product is denormal and slow. */
            vfloat power = vmax(distance * by_range + *nearness++, vsplat(-60));
            vfloat weight = are_bytes ? vexp2_rough(power) : vexp2(power);
            vint known = distance < INFINITY;
            total += are_bytes ? weight : (vfloat)((vint)weight & known);
            for (size_t c = 0; c < channels; c++) {
                vfloat change =
                    vload(other + c * tile->plane_stride) - vload(center + c * tile->plane_stride);
                sums[c] += weight * (are_bytes ? change : (vfloat)((vint)change & known));
            }
        }
    }
    for (size_t c = 0; c < channels; c++)
        sums[c] /= vmax(total, vsplat(1));
}

ALWAYS_INLINE void filter_row(float *out, const struct tile *tile, const float *center, int pixels,
                              const struct window *window, vfloat *sums, size_t channels,
                              bool are_bytes)
{
    for (int x = 0; x < pixels; x += LANES) {
        filter_vector(sums, tile, center + x, window, channels, are_bytes);
        for (size_t c = 0; c < channels; c++) {
            vfloat mean = vload(center + x + c * tile->plane_stride) + sums[c];
            for (int lane = 0; lane < LANES; lane++)
                out[(x + lane) * channels + c] = mean[lane];
        }
    }
}

void PER_ISA(bilateral_band)(const struct source *self, struct span rows)
{
    const struct window *window = self->state;
    size_t channels = self->info.channels, radius = window->radius;
    bool bytes = self->input->info.type == SAMPLE_U8;
    struct tile tile = { .row_stride = round_up(MIN(TILE, self->info.width), LANES) + 2 * radius };
    tile.plane_stride = tile.row_stride * (rows.end - rows.begin + 2 * radius);
    tile.values = scratch_zeros(channels * tile.plane_stride * sizeof(float));
    lay_out_disc(&tile, window);
    float *levels = scratch_alloc(channels * tile.row_stride * sizeof(float));
    uint8_t *stored = scratch_alloc(channels * tile.row_stride * sizeof(float));
    vfloat few[3], *many = scratch_alloc(channels * sizeof(vfloat));
    for (int x = 0; x < self->info.width; x += TILE) {
        int pixels = MIN(TILE, self->info.width - x);
        load_tile(&tile, self, rows, x, pixels, stored, levels);
        for (int y = rows.begin; y < rows.end; y++) {
            const float *center =
                tile.values + (y - rows.begin + radius) * tile.row_stride + radius;
            if (channels == 1 && bytes)
                filter_row(levels, &tile, center, pixels, window, few, 1, true);
            else if (channels == 3 && bytes)
                filter_row(levels, &tile, center, pixels, window, few, 3, true);
            else if (channels == 1)
                filter_row(levels, &tile, center, pixels, window, few, 1, false);
            else if (channels == 3)
                filter_row(levels, &tile, center, pixels, window, few, 3, false);
            else
                filter_row(levels, &tile, center, pixels, window, many, channels, false);
            store_levels(self->row[y] + x * channels * sample_bytes(self->info.type), levels,
                         pixels * channels, &self->info);
        }
    }
}
