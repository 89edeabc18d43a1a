/* For NAME.simd.c files: vectors from stored rows, and rows turned into lines.
 *
 * A line holds LANES rows transposed: vector i is sample i of each row. Filtering along x then
 * needs only whole, aligned vectors, whatever the channel count or the recursion. */
#pragma once

#include "base/simd.h"
#include "image/edge.h"
#include "image/samples.h"

/* LANES samples from `index` on, as stored. */
ALWAYS_INLINE vfloat vload_samples(const void *row, size_t index, enum sample_type type)
{
    if (type == SAMPLE_U8)
        return vto_float(vload_u8((const uint8_t *)row + index));
    if (type == SAMPLE_U16)
        return vto_float(vload_u16((const uint16_t *)row + index));
    return vload((const float *)row + index);
}

/* Puts a vector from each of rows first_row to first_row + 3 into line[0 .. LANES). Spoils v. */
ALWAYS_INLINE void line_put_rows(vfloat *line, int first_row, vfloat v[4])
{
    vstore_transposed((float *)line + first_row, LANES, v);
}

/* Fills pixels before and after a line of `width` pixels by the edge rule. */
static inline void line_pad(vfloat *line, int width, int before, int after, size_t channels,
                            enum edge edge)
{
    size_t pixel_bytes = channels * sizeof(vfloat);
    edge_copy(line - before * channels, line, -before, 0, width, pixel_bytes, edge);
    edge_copy(line + width * channels, line, width, width + after, width, pixel_bytes, edge);
}

/* Writes `count` samples of a line to the first `row_count` rows, from sample `offset` on.
 * Values are in the rows' stored units. The line is read up to a multiple of 4 * LANES. */
static inline void line_store(uint8_t *const *rows, int row_count, size_t offset,
                              const vfloat *line, size_t count, const struct image_info *info)
{
    enum { RUN = 4 * LANES, BATCH = 256 };
    size_t size = sample_bytes(info->type);
    for (int first = 0; first < row_count; first += 4) {
        const float *columns = (const float *)line + first;
        size_t x = 0;
        void *to[4];
        for (int k = 0; k < 4; k++)
            to[k] = rows[MIN(first + k, row_count - 1)] + offset * size;
        if (info->maxval == UINT8_MAX && first + 4 <= row_count) {
            for (; x + RUN <= count; x += RUN) {
                vfloat v[4][4];
                UNROLLED_FOR (size_t i = 0; i < 4; i++)
                    vload_transposed(v[i], columns + (x + i * LANES) * LANES, LANES);
                UNROLLED_FOR (int k = 0; k < 4; k++)
                    vstore_u8x4((uint8_t *)to[k] + x,
                                (vfloat[4]){ v[0][k], v[1][k], v[2][k], v[3][k] });
            }
        }
        for (; info->type == SAMPLE_FLOAT && first + 4 <= row_count && x + LANES <= count;
             x += LANES) {
            vfloat v[4];
            vload_transposed(v, columns + x * LANES, LANES);
            UNROLLED_FOR (int k = 0; k < 4; k++)
                vstore((float *)to[k] + x, v[k]);
        }
        for (; x < count; x += BATCH) {
            vfloat batch[4][BATCH / LANES];
            size_t length = MIN(count - x, (size_t)BATCH);
            for (size_t i = 0; i * LANES < length; i++) {
                vfloat v[4];
                vload_transposed(v, columns + (x + i * LANES) * LANES, LANES);
                UNROLLED_FOR (int k = 0; k < 4; k++)
                    batch[k][i] = v[k];
            }
            for (int k = 0; k < MIN(4, row_count - first); k++)
                PER_ISA(sample_kernels)
                    .from_floats((uint8_t *)to[k] + x * size, (const float *)batch[k], length,
                                 info->type, 1, info->maxval);
        }
    }
}
