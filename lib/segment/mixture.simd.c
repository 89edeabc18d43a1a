#include "segment/mixture.h"

#include "base/simd.h"

ALWAYS_INLINE void weigh(float *costs, int32_t *parts, const struct mixture *mixture,
                         const struct point_planes *points, int dimensions)
{
    for (int i = 0; i < points->count; i += LANES) {
        vfloat least = vsplat(1e30F), offset[MAX_FEATURES];
        vint best = { 0 };
        for (int k = 0; k < mixture->count; k++) {
            const struct gaussian_part *part = &mixture->parts[k];
            const float *factor = part->whitening;
            vfloat cost = vsplat(part->constant);
            for (int d = 0; d < dimensions; d++) {
                vfloat white = { 0 };
                offset[d] = vload(points->plane[d] + i) - part->mean[d];
                for (int e = 0; e <= d; e++)
                    white += *factor++ * offset[e];
                cost += white * white;
            }
            best = vselect_int(cost < least, (vint){ 0 } + k, best);
            least = vmin(cost, least);
        }
        vstore(costs + i, least);
        vstore((float *)parts + i, (vfloat)best);
    }
}

void PER_ISA(mixture_costs)(float *costs, int32_t *parts, const struct mixture *mixture,
                            const struct point_planes *points)
{
    if (points->dimensions == 3)
        weigh(costs, parts, mixture, points, 3);
    else
        weigh(costs, parts, mixture, points, points->dimensions);
}
