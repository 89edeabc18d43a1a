#include "math/strip_fft.h"
#include "base/simd.h"

enum { MAX_RADIX = 5, CACHED_STRIPS = 320 };

struct job {
    const struct strip_fft *fft;
    size_t stride;
    float sign; /* of the exponent */
    bool to_scrambled;
};

ALWAYS_INLINE vfloat swap_parts(vfloat v)
{
    return SHUFFLE_QUADS(v, v, 1, 0, 3, 2);
}

/* A short transform. swap_parts(v) * quarter is v turned by a quarter. */
ALWAYS_INLINE void butterfly(vfloat v[MAX_RADIX], int radix, vfloat quarter)
{
    vfloat first = v[0];
    if (radix == 2) {
        v[0] = first + v[1];
        v[1] = first - v[1];
    } else if (radix == 3) {
        vfloat sum = v[1] + v[2], along = first - 0.5F * sum;
        vfloat aside = swap_parts(v[1] - v[2]) * (quarter * 0.8660254038F);
        v[0] = first + sum;
        v[1] = along + aside;
        v[2] = along - aside;
    } else if (radix == 4) {
        vfloat even = first + v[2], odd = v[1] + v[3], along = first - v[2];
        vfloat aside = swap_parts(v[1] - v[3]) * quarter;
        v[0] = even + odd;
        v[1] = along + aside;
        v[2] = even - odd;
        v[3] = along - aside;
    } else {
        const float spread = 0.5590169944F, sin_fifth = 0.9510565163F, sin_tenth = 0.5877852523F;
        vfloat outer = v[1] + v[4], inner = v[2] + v[3], middle = first - 0.25F * (outer + inner);
        vfloat far = swap_parts(v[1] - v[4]), near = swap_parts(v[2] - v[3]);
        vfloat along[] = { middle + spread * (outer - inner), middle - spread * (outer - inner) };
        vfloat aside[] = { (sin_fifth * far + sin_tenth * near) * quarter,
                           (sin_tenth * far - sin_fifth * near) * quarter };
        v[0] = first + (outer + inner);
        v[1] = along[0] + aside[0];
        v[2] = along[1] + aside[1];
        v[3] = along[1] - aside[1];
        v[4] = along[0] - aside[0];
    }
}

enum turning { NEVER, BEFORE, AFTER };

/* The butterflies that begin at strip `offset` of each block of `block` strips. */
ALWAYS_INLINE void mix_blocks(const struct job *job, float *strips, size_t count, size_t block,
                              size_t offset, size_t step, int radix, enum turning turning)
{
    vfloat quarter = vto_float(LANE_INDEX % 2 * 2 - 1) * job->sign;
    vfloat cosines[MAX_RADIX], sines[MAX_RADIX], v[MAX_RADIX];
    UNROLLED_FOR (int k = 1; k < radix; k++) {
        cosines[k] = vsplat(job->fft->turns[k * offset * step][0]);
        sines[k] = job->fft->turns[k * offset * step][1] * quarter;
    }
    size_t stride = job->stride, apart = block / radix * stride;
    for (size_t first = offset; first < count; first += block) {
        UNROLLED_FOR (size_t i = 0; i < STRIP; i += LANES) {
            float *at = strips + first * stride + i;
            UNROLLED_FOR (int k = 0; k < radix; k++) {
                v[k] = vload(at + k * apart);
                if (k && turning == BEFORE)
                    v[k] = v[k] * cosines[k] + swap_parts(v[k]) * sines[k];
            }
            butterfly(v, radix, quarter);
            UNROLLED_FOR (int k = 0; k < radix; k++) {
                if (k && turning == AFTER)
                    v[k] = v[k] * cosines[k] + swap_parts(v[k]) * sines[k];
                vstore(at + k * apart, v[k]);
            }
        }
    }
}

ALWAYS_INLINE void pass_of(struct job job, float *strips, size_t count, size_t block, int radix)
{
    size_t step = job.fft->length / block;
    mix_blocks(&job, strips, count, block, 0, step, radix, NEVER);
    for (size_t offset = 1; job.to_scrambled && offset < block / radix; offset++)
        mix_blocks(&job, strips, count, block, offset, step, radix, AFTER);
    for (size_t offset = 1; !job.to_scrambled && offset < block / radix; offset++)
        mix_blocks(&job, strips, count, block, offset, step, radix, BEFORE);
}

static void run_pass(const struct job *job, float *strips, size_t count, size_t block, int radix)
{
    if (radix == 2)
        pass_of(*job, strips, count, block, 2);
    else if (radix == 3)
        pass_of(*job, strips, count, block, 3);
    else if (radix == 4)
        pass_of(*job, strips, count, block, 4);
    else
        pass_of(*job, strips, count, block, 5);
}

/* The passes from `pass` on. Long blocks are finished one by one, so as to stay in the cache. */
static void run_passes(const struct job *job, float *strips, size_t count, size_t block, int pass)
{
    if (pass == job->fft->passes)
        return;
    int radix = job->fft->radices[pass];
    size_t part = count > CACHED_STRIPS ? block / radix : count;
    if (job->to_scrambled)
        run_pass(job, strips, count, block, radix);
    for (size_t first = 0; first < count; first += part)
        run_passes(job, strips + first * job->stride, part, block / radix, pass + 1);
    if (!job->to_scrambled)
        run_pass(job, strips, count, block, radix);
}

void PER_ISA(strip_fft_to_scrambled)(const struct strip_fft *fft, float *strips, size_t stride,
                                     enum fft_direction direction)
{
    struct job job = { fft, stride, direction == FFT_FORWARD ? -1 : 1, true };
    run_passes(&job, strips, fft->length, fft->length, 0);
}

void PER_ISA(strip_fft_from_scrambled)(const struct strip_fft *fft, float *strips, size_t stride,
                                       enum fft_direction direction)
{
    struct job job = { fft, stride, direction == FFT_FORWARD ? -1 : 1, false };
    run_passes(&job, strips, fft->length, fft->length, 0);
}
