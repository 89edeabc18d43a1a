#include "flow/field.h"

void PER_ISA(double_flow_row)(float *restrict out, const struct padded_plane *coarse, int y)
{
    const float *above = plane_row(coarse, y / 2), *below = plane_row(coarse, (y + 1) / 2);
    for (ptrdiff_t x = 0; x < coarse->width; x++) {
        float here = above[x] + below[x], next = above[x + 1] + below[x + 1];
        out[2 * x] = here;
        out[2 * x + 1] = 0.5F * (here + next);
    }
}
