#include "filter/noise.h"
#include "base/random.h"
#include "base/simd.h"
#include "image/samples.h"

/* What a run of samples gets: a term, a factor less 1, or for impulses a level or else -1. */
static void draw(float *restrict out, const struct noise *noise, uint64_t key, uint32_t run)
{
    if (noise->method == NOISE_GAUSS || noise->method == NOISE_MULTIPLICATIVE) {
        PER_ISA(random_normal_run)(out, key, run);
        return;
    }
    if (noise->method == NOISE_UNIFORM) {
        for (uint32_t i = 0; i < RANDOM_RUN; i++)
            out[i] = (random_unit(key, run * RANDOM_RUN + i) - 0.5F) * sqrtf(12);
        return;
    }
    uint32_t threshold = (uint32_t)(noise->fraction * 0x1p31);
    uint64_t level_key = random_key(key, 0);
    if (noise->method == NOISE_IMPULSE)
        for (uint32_t i = 0, first = run * RANDOM_RUN; i < RANDOM_RUN; i++)
            out[i] = random_bits(key, first + i) >> 1 < threshold
                         ? random_unit(level_key, first + i)
                         : -1;
    else
        for (uint32_t i = 0; i < RANDOM_RUN; i++) {
            uint32_t bits = random_bits(key, run * RANDOM_RUN + i);
            out[i] = (float)(bits >> 1 < threshold ? (int32_t)(bits & 1) : -1);
        }
}

/* Values are in the output's stored units. */
static void apply(float *restrict values, const float *draws, size_t count,
                  const struct noise *noise, const struct image_info *info)
{
    float maxval = (float)info->maxval, sigma = noise->sigma;
    /* So that 0 and maxval are as likely as any other sample. */
    float widening = info->type != SAMPLE_FLOAT && noise->method == NOISE_IMPULSE ? 0.5F : 0;
    if (noise->method == NOISE_MULTIPLICATIVE)
        for (size_t i = 0; i < count; i++)
            values[i] *= 1 + sigma * draws[i];
    else if (noise->method < NOISE_IMPULSE)
        for (size_t i = 0; i < count; i++)
            values[i] += sigma * maxval * draws[i];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = (draws[i] < 0) | isnan(values[i])
                            ? values[i]
                            : draws[i] * (maxval + 2 * widening) - widening;
}

ALWAYS_INLINE void repeat_draws(float *restrict out, const float *draws, size_t channels)
{
    for (size_t i = 0; i < RANDOM_RUN; i++)
        for (size_t c = 0; c < channels; c++)
            out[i * channels + c] = draws[i];
}

/* For RANDOM_RUN pixels. */
static void draw_pixels(float *out, const struct noise *noise, uint64_t key, uint32_t run,
                        const struct image_info *info)
{
    size_t step = info->channels;
    float shared[RANDOM_RUN];
    if (noise->mono && step > 1) {
        draw(shared, noise, key, run);
        if (step == 3)
            repeat_draws(out, shared, 3);
        else
            repeat_draws(out, shared, step);
    } else {
        for (size_t c = 0; c < step; c++)
            draw(out + c * RANDOM_RUN, noise, key, run * step + c);
    }
    for (size_t i = 1; info->alpha && i <= RANDOM_RUN; i++)
        out[i * step - 1] = noise->method < NOISE_IMPULSE ? 0 : -1;
}

void PER_ISA(noise_band)(const struct source *self, struct span rows)
{
    const struct noise *noise = self->state;
    const struct image_info *from = &self->input->info, *to = &self->info;
    const struct sample_kernels *kernels = &PER_ISA(sample_kernels);
    size_t longest = (size_t)to->channels * RANDOM_RUN, total = row_samples(to);
    float *values = scratch_alloc(longest * sizeof(float));
    float *draws = scratch_alloc(longest * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        uint64_t key = random_key(noise->key, y);
        for (size_t first = 0, run = 0; first < total; first += longest, run++) {
            size_t count = MIN(total - first, longest);
            kernels->to_floats(values, self->input->row[y] + first * sample_bytes(from->type),
                               count, from->type, (float)to->maxval / (float)from->maxval);
            draw_pixels(draws, noise, key, run, to);
            apply(values, draws, count, noise, to);
            kernels->from_floats(self->row[y] + first * sample_bytes(to->type), values, count,
                                 to->type, 1, to->maxval);
        }
    }
}
