/* The bilateral filter of Tomasi and Manduchi, summed exactly over a disc, on planar tiles.
 * Two pixels weigh each other alike, so each weight is found once and used both ways. */
#include "base/simd.h"
#include "filter/smooth_bands.h"
#include "image/channels.h"

enum { TILE = 256 }; /* pixels */

struct tile {
    float *values; /* [channel][row][column], with the window's margin all round */
    float *sums;   /* alike: each channel's weighted differences from the pixel, then the weights */
    float *weights; /* [tap][column], between two rows */
    size_t row_stride, plane_stride;
    int pixels, radius, rows;
    /* A weight is 2 to the power of by_space * distance^2 + by_range * (that in colour)^2. */
    float by_space, by_range;
};

/* The taps of one row of the lower half of the disc. */
struct taps {
    int dy, first, last;
};

static void load_tile(const struct tile *tile, const struct source *self, struct span rows, int x,
                      int pixels, uint8_t *stored)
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
        channel_runs()->split(row, tile->plane_stride, stored, wide, (int)channels, from->type,
                              from->maxval);
    }
}

ALWAYS_INLINE void add_sums(const struct tile *tile, ptrdiff_t at, const vfloat *sums, vfloat total,
                            size_t channels)
{
    for (size_t c = 0; c <= channels; c++) {
        float *to = tile->sums + c * tile->plane_stride + at;
        vstore(to, vload(to) + (c < channels ? sums[c] : total));
    }
}

ALWAYS_INLINE vfloat change_at(const float *other, const float *own, size_t offset)
{
    return vload(other + offset) - vload(own + offset);
}

/* For the row that begins at `row`, and as far into its margins as the taps reach. */
ALWAYS_INLINE void weigh_below(struct tile tile, ptrdiff_t row, struct taps taps,
                               const float *nearness, vfloat *restrict sums, size_t channels,
                               bool are_bytes)
{
    for (int x = -taps.last; x < tile.pixels - MIN(taps.first, 0); x += LANES) {
        const float *own = tile.values + row + x;
        const float *other = own + taps.dy * tile.row_stride + taps.first;
        vfloat total = { 0 };
        for (size_t c = 0; c < channels; c++)
            sums[c] = total;
        for (int k = 0; k <= taps.last - taps.first; k++, other++) {
            vfloat distance = { 0 };
            for (size_t c = 0; c < channels; c++) {
                vfloat change = change_at(other, own, c * tile.plane_stride);
                distance = c ? distance + change * change : change * change;
            }
            /* Held above 2^-60, so that no product is denormal and slow. */
            vfloat power = vmax(distance * tile.by_range + nearness[k], vsplat(-60));
            vint known = distance < INFINITY;
            vfloat weight = are_bytes ? vexp2_rough(power) : (vfloat)((vint)vexp2(power) & known);
            total += weight;
            for (size_t c = 0; c < channels; c++) {
                vfloat change = change_at(other, own, c * tile.plane_stride);
                sums[c] += weight * (are_bytes ? change : (vfloat)((vint)change & known));
            }
            vstore(tile.weights + k * tile.row_stride + taps.last + x, weight);
        }
        add_sums(&tile, row + x, sums, total, channels);
    }
}

/* The same weights, for the row that they reached. */
ALWAYS_INLINE void weigh_above(struct tile tile, ptrdiff_t row, struct taps taps,
                               vfloat *restrict sums, size_t channels, bool are_bytes)
{
    ptrdiff_t lower = row + taps.dy * tile.row_stride;
    for (int x = 0; x < tile.pixels; x += LANES) {
        const float *own = tile.values + lower + x, *other = tile.values + row + x - taps.first;
        const float *weights = tile.weights + taps.last + x - taps.first;
        vfloat total = { 0 };
        for (size_t c = 0; c < channels; c++)
            sums[c] = total;
        for (int dx = taps.first; dx <= taps.last; dx++, other--, weights += tile.row_stride - 1) {
            vfloat weight = vload(weights);
            total += weight;
            for (size_t c = 0; c < channels; c++) {
                vfloat change = change_at(other, own, c * tile.plane_stride);
                sums[c] += weight * (are_bytes ? change : (vfloat)((vint)change & (weight > 0)));
            }
        }
        add_sums(&tile, lower + x, sums, total, channels);
    }
}

/* Row y of the band, which may lie in the margin above it, with the rows below. Its sums then
 * become its result. */
ALWAYS_INLINE void filter_row(const struct tile *tile, int y, float *nearness, vfloat *sums,
                              size_t channels, bool are_bytes)
{
    int radius = tile->radius;
    ptrdiff_t row = (y + radius) * tile->row_stride + radius;
    for (int dy = MAX(-y, 0); dy <= radius; dy++) {
        int reach = (int)sqrt(radius * radius - dy * dy);
        struct taps taps = { dy, dy ? -reach : 1, reach };
        for (int dx = taps.first; dx <= reach; dx++)
            nearness[dx - taps.first] = (float)(dx * dx + dy * dy) * tile->by_space;
        weigh_below(*tile, row, taps, nearness, sums, channels, are_bytes);
        if (y + dy < tile->rows)
            weigh_above(*tile, row, taps, sums, channels, are_bytes);
    }
    for (int x = 0; y >= 0 && x < tile->pixels; x += LANES) {
        vfloat inverse = 1 / (1 + vload(tile->sums + channels * tile->plane_stride + row + x));
        for (size_t c = 0; c < channels; c++) {
            ptrdiff_t at = c * tile->plane_stride + row + x;
            vstore(tile->sums + at, vload(tile->values + at) + vload(tile->sums + at) * inverse);
        }
    }
}

/* Taps from the margins reach as far again, and what they find there is not used. */
static struct tile tile_new(const struct source *self, int rows)
{
    const struct window *window = self->state;
    size_t channels = self->info.channels, radius = window->radius;
    struct tile tile = {
        .row_stride = round_up(MIN(TILE, self->info.width) + 2 * window->radius, LANES) + LANES,
        .radius = window->radius,
        .rows = rows,
        .by_space = (float)(-M_LOG2E / 2 / pow(fmax(window->sigma, 1e-3), 2)),
        .by_range = (float)(-M_LOG2E / 2 / pow(window->range_sigma, 2))
    };
    tile.plane_stride = tile.row_stride * (rows + 2 * radius + 1);
    tile.values = scratch_zeros(channels * tile.plane_stride * sizeof(float));
    tile.sums = scratch_alloc((channels + 1) * tile.plane_stride * sizeof(float));
    tile.weights = scratch_zeros((2 * radius + 2) * tile.row_stride * sizeof(float));
    return tile;
}

void PER_ISA(bilateral_band)(const struct source *self, struct span rows)
{
    struct tile tile = tile_new(self, rows.end - rows.begin);
    const struct image_info *to = &self->info;
    size_t channels = to->channels;
    bool bytes = self->input->info.type == SAMPLE_U8;
    const float **means = scratch_alloc(channels * sizeof *means);
    float *nearness = scratch_alloc(tile.row_stride * sizeof(float));
    uint8_t *stored = scratch_alloc(channels * tile.row_stride * sizeof(float));
    vfloat few[3], *many = scratch_alloc(channels * sizeof(vfloat));
    for (int x = 0; x < self->info.width; x += TILE) {
        tile.pixels = MIN(TILE, self->info.width - x);
        load_tile(&tile, self, rows, x, tile.pixels, stored);
        for (size_t c = 0; c <= channels; c++)
            memset(tile.sums + c * tile.plane_stride, 0,
                   (tile.radius + tile.rows) * tile.row_stride * sizeof(float));
        for (int y = -tile.radius; y < tile.rows; y++) {
            if (channels == 1 && bytes)
                filter_row(&tile, y, nearness, few, 1, true);
            else if (channels == 3 && bytes)
                filter_row(&tile, y, nearness, few, 3, true);
            else if (channels == 1)
                filter_row(&tile, y, nearness, few, 1, false);
            else if (channels == 3)
                filter_row(&tile, y, nearness, few, 3, false);
            else
                filter_row(&tile, y, nearness, many, channels, false);
            if (y < 0)
                continue;
            for (size_t c = 0; c < channels; c++)
                means[c] = tile.sums + c * tile.plane_stride + (y + tile.radius) * tile.row_stride +
                           tile.radius;
            channel_runs()->join(self->row[rows.begin + y] + x * channels * sample_bytes(to->type),
                                 means, tile.pixels, to->channels, to->type, to->maxval,
                                 to->maxval);
        }
    }
}
