#include "segment/clusters.h"

#include "base/simd.h"

ALWAYS_INLINE double search(int32_t *nearest, float *squares, const struct point_planes *points,
                            struct centers centers, int dimensions)
{
    double total = 0;
    vfloat sum = { 0 }, point[MAX_DIMENSIONS];
    for (int i = 0; i < points->count; i += LANES) {
        vfloat least = vsplat(INFINITY);
        vint best = { 0 };
        for (int d = 0; d < dimensions; d++)
            point[d] = vload(points->plane[d] + i);
        for (int k = 0; k < centers.count; k++) {
            vfloat distance = { 0 };
            for (int d = 0; d < dimensions; d++) {
                vfloat difference = point[d] - centers.at[k * dimensions + d];
                distance += difference * difference;
            }
            best = vselect_int(distance < least, (vint){ 0 } + k, best);
            least = vmin(distance, least);
        }
        vstore((float *)nearest + i, (vfloat)best);
        if (!squares)
            continue;
        vstore(squares + i, least);
        sum += (vfloat)((vint)least & (LANE_INDEX + i < points->count));
        if (i % 256 == 0 || i + LANES >= points->count) {
            total += vsum(sum);
            sum = (vfloat){ 0 };
        }
    }
    return total;
}

double PER_ISA(nearest_centers)(int32_t *nearest, float *squares, const struct point_planes *points,
                                struct centers centers)
{
    return points->dimensions == 3 ? search(nearest, squares, points, centers, 3)
           : points->dimensions == 5
               ? search(nearest, squares, points, centers, 5)
               : search(nearest, squares, points, centers, points->dimensions);
}
