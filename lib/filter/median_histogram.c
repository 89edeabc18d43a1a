/* Medians of any radius by Huang's sliding histogram: a step adds one column and drops another,
 * and the median moves from where it was. Floats are first replaced by their ranks in a tile. */
#include "filter/smooth_bands.h"
#include "image/samples.h"
#include "image/tally.h"

#include <math.h>

enum { TILE = 256, GROUP_SHIFT = 6, GROUP = 1 << GROUP_SHIFT };

struct histogram {
    uint16_t *counts; /* by key; a window holds at most 201^2 */
    uint16_t *groups; /* sums of GROUP counts, to cross sparse stretches of wide keys quickly */
    uint32_t unknown; /* the key of NaN, above all others */
    uint32_t at;
    int below; /* how many keys are less than `at` */
};

struct tile {
    int width, height; /* with margins */
    uint32_t *keys;    /* column by column */
    uint64_t *sorted, *spare;
    float *values; /* by key, for floats */
};

ALWAYS_INLINE void count_column(struct histogram *histogram, const uint32_t *keys, int length,
                                int change, bool wide)
{
    for (int i = 0; i < length; i++) {
        histogram->counts[keys[i]] += change;
        if (wide)
            histogram->groups[keys[i] >> GROUP_SHIFT] += change;
        histogram->below += keys[i] < histogram->at ? change : 0;
    }
}

ALWAYS_INLINE uint32_t key_of_rank(struct histogram *h, int rank, bool wide)
{
    while (h->below > rank) {
        if (wide && h->at % GROUP == 0 && h->below - h->groups[h->at / GROUP - 1] > rank)
            h->below -= h->groups[(h->at -= GROUP) / GROUP];
        else
            h->below -= h->counts[--h->at];
    }
    while (h->below + h->counts[h->at] <= rank) {
        bool leap = wide && h->at % GROUP == 0 && h->below + h->groups[h->at / GROUP] <= rank;
        h->below += leap ? h->groups[h->at / GROUP] : h->counts[h->at];
        h->at += leap ? GROUP : 1;
    }
    return h->at;
}

/* Replaces values by their ranks, with a radix sort of (key, place). -0 ranks below 0. */
static void rank_floats(const struct tile *tile, const float *values, uint32_t unknown)
{
    uint64_t *from = tile->sorted, *to = tile->spare;
    uint32_t count = 0;
    for (uint32_t i = 0; i < (uint32_t)(tile->width * tile->height); i++) {
        tile->keys[i] = unknown;
        if (!isnan(values[i]))
            from[count++] = (uint64_t)(float_key(values[i]) - !!signbit(values[i])) << 32 | i;
    }
    for (int shift = 32; shift < 64; shift += 8) {
        uint32_t start[257] = { 0 };
        for (uint32_t i = 0; i < count; i++)
            start[(from[i] >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            start[digit + 1] += start[digit];
        for (uint32_t i = 0; i < count; i++)
            to[start[from[i] >> shift & 255]++] = from[i];
        uint64_t *done = to;
        to = from;
        from = done;
    }
    for (uint32_t i = 0, key = 0; i < count; i++) {
        key += i > 0 && from[i] >> 32 != from[i - 1] >> 32;
        tile->keys[(uint32_t)from[i]] = key;
        tile->values[key] = values[(uint32_t)from[i]];
    }
}

ALWAYS_INLINE void filter_tile(const struct source *self, const struct tile *tile,
                               struct histogram histogram, int left, int top, size_t channel,
                               float *unranked, enum sample_type type)
{
    const struct window *window = self->state;
    int radius = window->radius, side = 2 * radius + 1;
    size_t step = self->info.channels, height = tile->height;
    for (int j = 0; j < tile->height; j++) {
        const uint8_t *row = source_edge_row(self->input, top - radius + j, window->edge);
        for (int i = 0; i < tile->width; i++) {
            int x = edge_index(window->edge, left - radius + i, self->info.width);
            float value = row && x >= 0 ? sample_at(row, x * step + channel, type) : 0;
            if (type == SAMPLE_FLOAT)
                unranked[i * height + j] = value;
            else
                tile->keys[i * height + j] = (uint32_t)value;
        }
    }
    if (type == SAMPLE_FLOAT)
        rank_floats(tile, unranked, histogram.unknown);

    bool wide = type != SAMPLE_U8;
    for (int j = 0; j + side <= tile->height; j++) {
        const uint32_t *keys = tile->keys + j;
        uint8_t *out = self->row[top + j];
        for (int i = 0; i < tile->width + side; i++) {
            if (i >= side)
                count_column(&histogram, keys + (i - side) * height, side, -1, wide);
            if (i >= tile->width)
                continue;
            count_column(&histogram, keys + i * height, side, 1, wide);
            if (i < side - 1)
                continue;
            size_t index = (left + i - (side - 1)) * step + channel;
            int rank = (side * side - histogram.counts[histogram.unknown] - 1) / 2;
            if (type == SAMPLE_U8)
                out[index] = (uint8_t)key_of_rank(&histogram, rank, wide);
            else if (type == SAMPLE_U16)
                ((uint16_t *)out)[index] = (uint16_t)key_of_rank(&histogram, rank, wide);
            else if (keys[(i - radius) * height + radius] == histogram.unknown)
                ((float *)out)[index] = NAN;
            else
                ((float *)out)[index] = tile->values[key_of_rank(&histogram, rank, wide)];
        }
    }
}

void median_histogram_band(const struct source *self, struct span rows)
{
    int radius = ((const struct window *)self->state)->radius, width = self->info.width;
    int tile_width = MAX(TILE, 8 * radius);
    struct tile tile = { .height = rows.end - rows.begin + 2 * radius };
    size_t area = (size_t)(MIN(tile_width, width) + 2 * radius) * tile.height;
    size_t floats = self->info.type == SAMPLE_FLOAT ? area : 0;
    tile.keys = scratch_alloc(area * sizeof *tile.keys);
    tile.sorted = scratch_alloc(floats * sizeof *tile.sorted);
    tile.spare = scratch_alloc(floats * sizeof *tile.spare);
    tile.values = scratch_alloc(floats * sizeof *tile.values);
    float *unranked = scratch_alloc(floats * sizeof(float));
    struct histogram histogram = { .unknown = floats ? (uint32_t)area : self->info.maxval + 1U };
    histogram.counts = scratch_zeros((histogram.unknown + 1) * sizeof(uint16_t));
    histogram.groups = scratch_zeros((histogram.unknown / GROUP + 1) * sizeof(uint16_t));
    for (int x = 0; x < width; x += tile_width) {
        tile.width = MIN(tile_width, width - x) + 2 * radius;
        for (size_t c = 0; c < (size_t)self->info.channels; c++)
            FOR_SAMPLE_TYPE(self->info.type, filter_tile, self, &tile, histogram, x, rows.begin, c,
                            unranked);
    }
}
