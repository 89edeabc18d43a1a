#include "segment/basins.h"

#include "base/simd.h"

void PER_ISA(drain_row)(int32_t *to, const struct terrain *terrain, int y, int32_t first)
{
    int width = terrain->width;
    /* Level ground drains upwards, where paths are already short, except in a band's first row. */
    int up = y > 0 ? -width : 0;
    const int steps[4] = { first ? up : -1, first ? -1 : up, 1,
                           y + 1 < terrain->height ? width : 0 };
    for (int x = 0; x < width; x += LANES) {
        size_t at = (size_t)y * width + x;
        vfloat costs[4] = { 0 }, own = vload(terrain->relief + at), least = vsplat(INFINITY);
        for (int c = 0; c < terrain->guide_count; c++) {
            const float *guide = terrain->guides[c] + at;
            UNROLLED_FOR (int k = 0; k < 4; k++) {
                vfloat difference = vload(guide + steps[k]) - vload(guide);
                costs[k] += difference * difference;
            }
        }
        vint column = LANE_INDEX + x, step = { 0 }, none = { 0 };
        vint has_left = column > 0, has_up = none - !!up;
        vint exists[4] = { first ? has_up : has_left, first ? has_left : has_up, column < width - 1,
                           none - !!steps[3] };
        UNROLLED_FOR (int k = 0; k < 4; k++) {
            vfloat height = vload(terrain->relief + at + steps[k]);
            vfloat cost = height + vsqrt(costs[k]);
            /* Level ground drains to earlier pixels, so that there are no cycles. */
            vint better = exists[k] & (k < 2 ? height <= own : height < own) &
                          (costs[k] < terrain->wall) & (cost < least);
            least = vselect(better, cost, least);
            step = vselect_int(better, none + steps[k], step);
        }
        vstore((float *)to + x, (vfloat)(column + first + step));
    }
}

int PER_ISA(list_changes)(int32_t *places, const int32_t *a, const int32_t *b, int count)
{
    int found = 0;
    for (int start = 0; start < count; start += 64) {
        uint64_t bits = 0;
        for (int x = start; x < MIN(start + 64, count); x += LANES)
            bits |= (uint64_t)vmask_bits(
                        ((vint)vload((const float *)a + x) != (vint)vload((const float *)b + x)) &
                        (LANE_INDEX + x < count))
                    << (x - start);
        for (; bits; bits &= bits - 1)
            places[found++] = start + __builtin_ctzll(bits);
    }
    return found;
}
