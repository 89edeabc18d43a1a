/* With d = y - x, SSIM's two factors are 1 - mean(d)^2 / (mean(x)^2 + mean(y)^2 + C1) and
 * 1 - var(d) / (var(x) + var(y) + C2). That needs four local means instead of five, and floats
 * suffice even when the images are nearly equal. */
#include "base/simd.h"
#include "filter/compare_bands.h"

static void add_errors(struct band_totals *totals, const float *truth, const float *result,
                       size_t count)
{
    typedef double vdouble __attribute__((vector_size(2 * VECTOR_BYTES)));
    vdouble signal = { 0 }, squared_error = { 0 };
    vfloat largest = { 0 };
    for (size_t i = 0; i < count; i += LANES) {
        vfloat x = vload(truth + i), error = vabs(vload(result + i) - x);
        vint known = (vabs(x) >= 0) & (LANE_INDEX < (int)(count - i)), both = known & (error >= 0);
        error = (vfloat)((vint)error & both);
        vdouble wide_x = __builtin_convertvector((vfloat)((vint)x & both), vdouble);
        vdouble wide_error = __builtin_convertvector(error, vdouble);
        signal += wide_x * wide_x;
        squared_error += wide_error * wide_error;
        largest = vmax(largest, error);
        totals->compared += __builtin_popcount(vmask_bits(both));
        totals->missing += __builtin_popcount(vmask_bits(known & ~both));
    }
    for (int lane = 0; lane < LANES; lane++) {
        totals->signal += signal[lane];
        totals->squared_error += squared_error[lane];
        totals->max_error = MAX(totals->max_error, largest[lane]);
    }
}

void PER_ISA(compare_moments_band)(const struct source *self, struct span rows)
{
    const struct compare_state *state = self->state;
    size_t count = row_samples(&self->input->info);
    struct band_totals totals = { 0 };
    float offset = state->offset, scale = state->scale;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *truth = (const float *)self->inputs[0]->row[y];
        const float *result = (const float *)self->inputs[1]->row[y];
        float *restrict moments = (float *)self->row[y];
        add_errors(&totals, truth, result, count);
        for (size_t i = 0; i < count; i++) {
            float x = (truth[i] - offset) * scale, d = (result[i] - truth[i]) * scale;
            moments[4 * i] = x;
            moments[4 * i + 1] = d;
            moments[4 * i + 2] = x * x + (x + d) * (x + d);
            moments[4 * i + 3] = d * d;
        }
    }
    state->totals[rows.begin / COMPARE_BAND_ROWS] = totals;
}

void PER_ISA(compare_ssim_band)(const struct source *self, struct span rows)
{
    static const float C1 = 0.01F * 0.01F, C2 = 0.03F * 0.03F;
    const struct compare_state *state = self->state;
    int border = state->border, channels = self->info.channels / SSIM_MOMENTS;
    int end = (self->info.width - border) * channels;
    struct band_totals *totals = &state->totals[rows.begin / COMPARE_BAND_ROWS];
    for (int y = MAX(rows.begin, border); y < MIN(rows.end, self->info.height - border); y++) {
        vfloat loss = { 0 };
        int windows = 0;
        for (int i = border * channels; i < end; i += LANES) {
            vfloat mean[SSIM_MOMENTS];
            vload_transposed(mean, (const float *)self->input->row[y] + 4 * (size_t)i,
                             SSIM_MOMENTS);
            vfloat x = mean[0], d = mean[1], shift = vsplat(state->offset * state->scale);
            vfloat level = (x + shift) * (x + shift) + (x + d + shift) * (x + d + shift);
            vfloat variance = vmax(vsplat(0), mean[2] - x * x - (x + d) * (x + d));
            vfloat ssim = (1 - d * d / (level + C1)) * (1 - (mean[3] - d * d) / (variance + C2));
            vint counts = (vabs(ssim) >= 0) & (LANE_INDEX < end - i);
            loss += (vfloat)((vint)(1 - ssim) & counts);
            windows += __builtin_popcount(vmask_bits(counts));
        }
        totals->ssim += windows - vsum(loss);
        totals->windows += windows;
    }
}
