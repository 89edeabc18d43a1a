#include "base/simd.h"
#include "learn/linear_kernels.h"

static float dot(const float *a, const float *b, int count)
{
    vfloat sums[4] = { 0 };
    int i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
        UNROLLED_FOR (int k = 0; k < 4; k++)
            sums[k] += vload(a + i + k * LANES) * vload(b + i + k * LANES);
    for (; i < count; i += LANES)
        sums[0] += (vfloat)((vint)(vload(a + i) * vload(b + i)) & (LANE_INDEX + i < count));
    vfloat all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    all += SHUFFLE_QUADS(all, all, 2, 3, 0, 1);
    all += SHUFFLE_QUADS(all, all, 1, 0, 3, 2);
    float sum = 0;
    UNROLLED_FOR (int lane = 0; lane < LANES; lane += 4)
        sum += all[lane];
    return sum;
}

static void add_scaled(float *restrict to, const float *restrict from, float scale, int count)
{
    for (int i = 0; i < count; i++)
        to[i] += scale * from[i];
}

static void subtract(float *out, const float *a, const float *b, int count, const float *next)
{
    enum { LINE = 16 };
    int i = 0;
    for (; i + LINE <= count; i += LINE) {
        __builtin_prefetch(next + i, 0, 2);
        UNROLLED_FOR (int k = 0; k < LINE; k += LANES)
            vstore(out + i + k, vload(a + i + k) - vload(b + i + k));
    }
    for (; i < count; i++)
        out[i] = a[i] - b[i];
}

const struct linear_kernels PER_ISA(linear_kernels) = { dot, add_scaled, subtract };
