#include "segment/distance_rows.h"

#include "base/simd.h"

static void step(float *gaps, const float *before, const uint8_t *mask, int width, bool to_objects)
{
    for (int x = 0; x < width; x += LANES) {
        vint site = (vload_u8(mask + x) == 0) ^ -(int)to_objects;
        vstore(gaps + x, (vfloat)(~site & (vint)(vload(before + x) + 1)));
    }
}

static float try_near(float *out, float *squares, const float *above, const float *below, int width)
{
    for (int x = 0; x < width; x += LANES) {
        vfloat gap = vmin(vload(above + x), vload(below + x));
        vstore(squares + x, gap * gap);
    }
    for (int k = 0; k < NEAR_REACH + LANES; k++)
        squares[width + k] = squares[-1 - MIN(k, NEAR_REACH - 1)] = NO_SITE * NO_SITE;
    vfloat largest = { 0 };
    const float hopeless = 9 * NEAR_REACH * NEAR_REACH;
    for (int x = 0; x < width; x += LANES) {
        const float *at = squares + x;
        vfloat best = (vfloat)((vint)vload(at) & (LANE_INDEX + x < width));
        vfloat around = vmin(best, vmin(vload(at - NEAR_REACH), vload(at + NEAR_REACH)));
        int reach = vmask_bits(around < hopeless) ? NEAR_REACH : 0;
        for (int k = 1; k <= reach && vmask_bits(best > (float)(k * k)); k += 4)
            UNROLLED_FOR (int j = k; j < k + 4; j++)
                best = vmin(best, vmin(vload(at - j), vload(at + j)) + (float)(j * j));
        vstore(out + x, best);
        largest = vmax(largest, best);
    }
    float most = 0;
    for (int i = 0; i < LANES; i++)
        most = MAX(most, largest[i]);
    return most;
}

static void roots(float *restrict out, const float *restrict squares, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = sqrtf(squares[x]);
}

const struct distance_kernels PER_ISA(distance_kernels) = { step, try_near, roots };
