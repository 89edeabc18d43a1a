#include "geometry/cube_cases.h"
#include "base/simd_math.h"

void PER_ISA(classify_rows)(const float *values, int width, int rows, uint64_t *inside,
                            uint64_t *unknown)
{
    uint64_t wanted = ((uint64_t)1 << width) - 1;
    for (int r = 0; r < rows; r++, values += width) {
        uint64_t negative = 0, nan = 0;
        for (int i = 0; i < width; i += LANES) {
            vfloat v = vload(values + i);
            negative |= (uint64_t)vmask_bits(v < 0) << i;
            nan |= (uint64_t)vmask_bits(vis_nan(v)) << i;
        }
        inside[r] = negative & wanted;
        unknown[r] = nan & wanted;
    }
}
