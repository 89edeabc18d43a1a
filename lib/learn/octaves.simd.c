#include "learn/octaves.h"

#include "base/simd.h"

void PER_ISA(sample_octave_row)(float *out, size_t stride, const struct row_sampler *sampler, int y)
{
    int last = sampler->image->info.height - 1;
    float place = CLAMP(sampler->top + (float)y * sampler->step_y, 0.0F, (float)last);
    int row = (int)place;
    float lower = (place - (float)row) / UINT8_MAX, upper = 1.0F / UINT8_MAX - lower;
    size_t skipped = 3 * (size_t)sampler->first;
    const uint8_t *above = (uint8_t *)image_row(sampler->image, row) + skipped;
    const uint8_t *below = (uint8_t *)image_row(sampler->image, MIN(row + 1, last)) + skipped;
    float *blended = sampler->blended;
    for (int i = 0, count = 3 * sampler->span + 4; i < count; i += LANES)
        vstore(blended + i,
               vto_float(vload_u8(above + i)) * upper + vto_float(vload_u8(below + i)) * lower);

    for (int x = 0; x < sampler->width; x += LANES) {
        const float *lefts[LANES], *rights[LANES];
        UNROLLED_FOR (int i = 0; i < LANES; i++) {
            lefts[i] = blended + sampler->offsets[x + i];
            rights[i] = lefts[i] + 3;
        }
        vfloat left[4], right[4], fraction = vload(sampler->fractions + x);
        vgather_transposed(left, lefts);
        vgather_transposed(right, rights);
        UNROLLED_FOR (int c = 0; c < 3; c++)
            vstore(out + c * stride + x, left[c] + (right[c] - left[c]) * fraction);
    }
}

void PER_ISA(halve_rgb_rows)(uint8_t *restrict out, const uint8_t *above, const uint8_t *below,
                             int width)
{
    enum { RUN = 64 };
    for (int x = 0; x < width; x += RUN, above += 6 * (size_t)RUN, below += 6 * (size_t)RUN) {
        uint8_t means[6 * RUN];
        int count = MIN(RUN, width - x);
        for (int i = 0; i < 6 * count - 3; i++)
            means[i] = (uint8_t)((above[i] + above[i + 3] + below[i] + below[i + 3] + 2) >> 2);
        for (size_t i = 0; i < (size_t)count; i++)
            memcpy(out + 3 * (x + i), means + 6 * i, 3);
    }
}
