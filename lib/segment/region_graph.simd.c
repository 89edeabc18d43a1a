#include "segment/region_graph.h"

#include "base/simd.h"

float PER_ISA(histogram_distance)(const float *a, const float *b)
{
    vfloat sum = { 0 };
    for (int i = 0; i < HISTOGRAM_BINS; i += LANES) {
        vfloat difference = vload(a + i) - vload(b + i);
        sum += difference * difference / (vload(a + i) + vload(b + i) + 1e-9F);
    }
    return (float)vsum(sum) / 2;
}
