#include "feature/padded_plane.h"

#include <math.h>

static float halve_known(const struct padded_plane *whole, int x, int y)
{
    static const float weights[] = { 1, 4, 6, 4, 1 };
    float sum = 0, total = 0;
    for (int j = 0; j < COUNT(weights); j++) {
        for (int i = 0; i < COUNT(weights); i++) {
            float value = plane_row(whole, y + j - 2)[x + i - 2];
            sum += isnan(value) ? 0 : weights[i] * weights[j] * value;
            total += isnan(value) ? 0 : weights[i] * weights[j];
        }
    }
    return sum / total;
}

void PER_ISA(halve_plane_rows)(const struct padded_plane *half, struct span rows,
                               const void *context)
{
    enum { RUN = 512 };
    const struct padded_plane *whole = context;
    ptrdiff_t down = whole->stride;
    for (ptrdiff_t y = rows.begin; y < rows.end; y++) {
        float *restrict out = plane_row(half, y), sums[2 * RUN + 4];
        for (ptrdiff_t left = 0; left < half->width; left += RUN) {
            const float *in = plane_row(whole, 2 * y) + 2 * left - 2;
            ptrdiff_t count = MIN(RUN, half->width - left);
            for (ptrdiff_t x = 0; x < 2 * count + 4; x++)
                sums[x] = in[x - 2 * down] + in[x + 2 * down] + 4 * (in[x - down] + in[x + down]) +
                          6 * in[x];
            for (ptrdiff_t x = 0; x < count; x++) {
                const float *at = sums + 2 * x; /* NOLINTNEXTLINE(clang-analyzer-core.*): filled */
                out[left + x] = (at[0] + at[4] + 4 * (at[1] + at[3]) + 6 * at[2]) / 256;
            }
        }
        for (int x = 0; whole->may_be_unknown && x < half->width; x++)
            if (isnan(out[x]))
                out[x] = halve_known(whole, 2 * x, 2 * y);
    }
}
