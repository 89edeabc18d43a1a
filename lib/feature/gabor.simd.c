#include "feature/gabor_bands.h"
#include "feature/tile_rows.h"

enum { REAL, IMAGINARY, BLURRED, PARTS };
enum { PAIR = 2 * LANES };

/* Two vectors from column x on, for the row at `in`. */
ALWAYS_INLINE void filter_down(float *restrict out, const float *in, size_t x,
                               const struct gabor_plan *plan)
{
    const struct gabor_axis *axis = &plan->y;
    size_t stride = plan->stride;
    vfloat even[2], odd[2] = { 0 }, blurred[2];
    UNROLLED_FOR (size_t v = 0; v < 2; v++)
        even[v] = blurred[v] = axis->bell[0] * vload(in + x + v * LANES);
    const float *below = in + x, *above = below;
    for (int i = 1; i <= axis->radius; i++) {
        below += stride;
        above -= stride;
        UNROLLED_FOR (size_t v = 0; v < 2; v++) {
            vfloat after = vload(below + v * LANES), before = vload(above + v * LANES);
            even[v] += axis->even[i] * (after + before);
            blurred[v] += axis->bell[i] * (after + before);
            odd[v] += axis->odd[i] * (after - before);
        }
    }
    UNROLLED_FOR (size_t v = 0; v < 2; v++) {
        size_t at = x + v * LANES;
        vfloat cosine = vload(plan->cosines + at), sine = vload(plan->sines + at);
        vstore(out + REAL * stride + at, even[v] * cosine - odd[v] * sine);
        vstore(out + IMAGINARY * stride + at, even[v] * sine + odd[v] * cosine);
        vstore(out + BLURRED * stride + at, blurred[v]);
    }
}

static void filter_across(float *restrict out, const float *parts, float *sums, size_t count,
                          const struct gabor_plan *plan)
{
    size_t stride = plan->stride;
    int radius = plan->x.radius;
    for (size_t part = 0; part < PARTS; part++)
        weigh_as(sums + part * stride, parts + part * stride + radius, 1, count, plan->x.bell,
                 radius, SMOOTHING);
    const float *real = sums + REAL * stride, *imaginary = sums + IMAGINARY * stride;
    const float *blurred = sums + BLURRED * stride;
    const float *cosines = plan->cosines + radius, *sines = plan->sines + radius;
    float flat = (float)(plan->x.flat * plan->y.flat);
    float even_share = plan->even_share, odd_share = plan->odd_share;
    bool is_energy = plan->is_energy;
    for (size_t x = 0; x < count; x++) {
        float even = real[x] * cosines[x] + imaginary[x] * sines[x] - flat * blurred[x];
        float odd = imaginary[x] * cosines[x] - real[x] * sines[x];
        out[x] =
            2 * (is_energy ? sqrtf(even * even + odd * odd) : even_share * even + odd_share * odd);
    }
}

void PER_ISA(gabor_band)(const struct source *self, struct span rows)
{
    const struct gabor_plan *plan = self->state;
    size_t stride = plan->stride, height = rows.end - rows.begin;
    int right = plan->x.radius, down = plan->y.radius;
    float *gray = scratch_alloc((height + 2 * (size_t)down) * stride * sizeof *gray);
    float *parts = scratch_alloc(height * PARTS * stride * sizeof *parts);
    float *sums = scratch_alloc(PARTS * stride * sizeof *sums);
    for (int left = 0; left < self->info.width; left += TILE_WIDTH) {
        int width = MIN(TILE_WIDTH, self->info.width - left);
        int padded = round_up(width, RUN) + 2 * right;
        float level = 0; /* taken off, so that a flat picture gives exactly 0 */
        for (int j = 0; j < (int)height + 2 * down; j++) {
            float *row = gray + j * stride;
            load_gray(row, self->input, rows.begin + j - down, left - right, left - right + padded,
                      plan->edge);
            level = j ? level : row[0];
            for (int x = 0; x < padded; x += LANES)
                vstore(row + x, vload(row + x) - level);
        }
        for (int x = 0; x < padded; x += PAIR) /* a narrow column stays in the first cache */
            for (size_t j = 0; j < height; j++)
                filter_down(parts + j * PARTS * stride, gray + (j + down) * stride, x, plan);
        for (size_t j = 0; j < height; j++)
            filter_across((float *)self->row[rows.begin + j] + left, parts + j * PARTS * stride,
                          sums, width, plan);
    }
}
