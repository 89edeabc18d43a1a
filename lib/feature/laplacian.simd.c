#include "base/simd.h"
#include "feature/harris_bands.h"

enum { MOST_TAPS = 13 * MAX_CORNER_SIGMA + 2 * MAX_LANES };

/* A Gaussian and its second derivative, the second corrected so that it ignores a constant. */
struct taps {
    int first, count;
    float bell[MOST_TAPS], curve[MOST_TAPS];
};

static void make_taps(struct taps *taps, float center, float sigma, int size)
{
    taps->first = MAX((int)ceilf(center - 4 * sigma), 0);
    taps->count = MIN((int)(center + 4 * sigma) + 1, size) - taps->first;
    vfloat total = { 0 }, moment = { 0 };
    for (int i = 0; i < taps->count; i += LANES) {
        vfloat distance = (vto_float(LANE_INDEX + (taps->first + i)) - center) / sigma;
        vfloat square = distance * distance;
        vfloat bell =
            vselect(LANE_INDEX < taps->count - i, vexp2(square * (float)(-M_LOG2E / 2)), vsplat(0));
        vstore(taps->bell + i, bell);
        vstore(taps->curve + i, square);
        total += bell;
        moment += bell * square;
    }
    float share = (float)(1 / vsum(total)), mean_square = (float)vsum(moment) * share;
    for (int i = 0; i < taps->count; i += LANES) {
        vfloat bell = vload(taps->bell + i) * share;
        vstore(taps->bell + i, bell);
        vstore(taps->curve + i, bell * (vload(taps->curve + i) - mean_square) / (sigma * sigma));
    }
}

float PER_ISA(laplacian_at)(const struct source *gray, float x, float y, float sigma)
{
    struct taps across, down;
    make_taps(&across, x, sigma, gray->info.width);
    make_taps(&down, y, sigma, gray->info.height);
    vfloat sum = { 0 };
    for (int i = 0; i < across.count; i += LANES) {
        vfloat blurred = { 0 }, curved = { 0 };
        for (int j = 0; j < down.count; j++) {
            vfloat values = vload((const float *)gray->row[down.first + j] + across.first + i);
            blurred += down.bell[j] * values;
            curved += down.curve[j] * values;
        }
        sum +=
            vselect(LANE_INDEX < across.count - i,
                    blurred * vload(across.curve + i) + curved * vload(across.bell + i), vsplat(0));
    }
    return (float)vsum(sum);
}
