#include "segment/potts.h"

#include "base/simd.h"

#define LEAST_SHARE 0.02F /* so that a boundary along strong edges is still kept short */

void PER_ISA(link_run)(int16_t *out, float *squares, int count, float falloff, float strength)
{
    for (int x = 0; x < count; x += LANES) {
        vfloat share = vexp2(vload(squares + x) * (-falloff * (float)M_LOG2E));
        vstore(squares + x, strength * (LEAST_SHARE + (1 - LEAST_SHARE) * share) + 0.5F);
    }
    for (int x = 0; x < count; x++)
        out[x] = (int16_t)squares[x];
}

void PER_ISA(log_run)(float *values, int count, float least)
{
    for (int x = 0; x < count; x += LANES)
        vstore(values + x, vlog2(vmax(vload(values + x), vsplat(least))) * (float)M_LN2);
}
