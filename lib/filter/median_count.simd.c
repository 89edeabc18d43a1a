/* Medians of integers in windows of moderate size, a bit at a time from the top: a bit stays set if
 * no more than half of the window lies below the value so far. Counting suits vectors, and so beats
 * a histogram although it visits the whole window for each bit. */
#include "base/simd.h"
#include "filter/smooth_bands.h"

typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));

enum { VECTORS = 4, RUN = VECTORS * VECTOR_BYTES };

/* Samples have their top bit flipped, since only signed ones compare in one instruction. */
struct padded_rows {
    uint8_t *bytes;
    size_t stride, pixel_bytes;
    int side;
};

ALWAYS_INLINE vu16 top_bits(bool wide)
{
    return (vu16){ 0 } + (uint16_t)(wide ? 0x8000 : 0x8080);
}

ALWAYS_INLINE void count_below(vu16 counts[VECTORS], const vu16 limits[VECTORS],
                               const struct padded_rows *rows, const uint8_t *row, bool wide)
{
    for (int x = 0; x < rows->side; x++, row += rows->pixel_bytes)
        UNROLLED_FOR (size_t i = 0; i < VECTORS; i++) {
            vu16 samples;
            memcpy(&samples, row + i * VECTOR_BYTES, sizeof samples);
            counts[i] = wide ? counts[i] - (vu16)((vi16)limits[i] > (vi16)samples)
                             : (vu16)((vu8)counts[i] - (vu8)((vi8)limits[i] > (vi8)samples));
        }
}

/* Where at most half of the window is below the limit. */
ALWAYS_INLINE void test_limits(vu16 low[VECTORS], const vu16 limits[VECTORS],
                               const struct padded_rows *rows, const uint8_t *corner, bool wide)
{
    int side = rows->side, rows_at_once = wide ? side : UINT8_MAX / side;
    vu16 even[VECTORS] = { 0 }, odd[VECTORS] = { 0 };
    for (int first = 0; first < side; first += rows_at_once) {
        vu16 counts[VECTORS] = { 0 };
        for (int y = first; y < MIN(first + rows_at_once, side); y++)
            count_below(counts, limits, rows, corner + y * rows->stride, wide);
        UNROLLED_FOR (int i = 0; i < VECTORS; i++) {
            even[i] += wide ? counts[i] : counts[i] & UINT8_MAX;
            odd[i] += counts[i] >> 8;
        }
    }
    int16_t too_many = (int16_t)(side * side / 2 + 1);
    UNROLLED_FOR (int i = 0; i < VECTORS; i++) {
        low[i] = (vu16)((vi16)even[i] < too_many);
        if (!wide)
            low[i] = low[i] >> 8 | (vu16)((vi16)odd[i] < too_many) << 8;
    }
}

ALWAYS_INLINE void filter_row(uint8_t *out, size_t bytes, struct padded_rows rows,
                              const uint8_t *first, int bits, bool wide)
{
    for (size_t at = 0; at < bytes; at += RUN) {
        vu16 medians[VECTORS] = { 0 }, limits[VECTORS], low[VECTORS];
        for (int place = bits - 1; place >= 0; place--) {
            uint16_t bit = (uint16_t)((wide ? 1 : 0x0101) << place);
            UNROLLED_FOR (int i = 0; i < VECTORS; i++)
                limits[i] = (medians[i] | bit) ^ top_bits(wide);
            test_limits(low, limits, &rows, first + at, wide);
            UNROLLED_FOR (int i = 0; i < VECTORS; i++)
                medians[i] |= low[i] & bit;
        }
        memcpy(out + at, medians, MIN(bytes - at, RUN));
    }
}

void PER_ISA(median_count_band)(const struct source *self, struct span rows)
{
    const struct window *window = self->state;
    const struct image_info *info = &self->info;
    int radius = window->radius, bits = 32 - __builtin_clz(info->maxval);
    bool wide = info->type == SAMPLE_U16;
    struct padded_rows padded = { .pixel_bytes = info->channels * sample_bytes(info->type),
                                  .side = 2 * radius + 1 };
    padded.stride = ((info->width + 2 * radius) * padded.pixel_bytes / 128 * 2 + 3) * 64;
    size_t size = padded.stride * (rows.end - rows.begin + 2 * radius) + RUN;
    uint8_t *row = padded.bytes = scratch_alloc(size);
    for (int y = rows.begin - radius; y < rows.end + radius; y++, row += padded.stride) {
        edge_copy(row, source_edge_row(self->input, y, window->edge), -radius, info->width + radius,
                  info->width, padded.pixel_bytes, window->edge);
        for (size_t i = 0; i < padded.stride / VECTOR_BYTES; i++)
            ((vu16 *)row)[i] ^= top_bits(wide);
    }
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *first = padded.bytes + (y - rows.begin) * padded.stride;
        if (wide)
            filter_row(self->row[y], row_bytes(info), padded, first, bits, true);
        else
            filter_row(self->row[y], row_bytes(info), padded, first, bits, false);
    }
}
