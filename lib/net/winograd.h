/* For NAME.simd.c files: Winograd's F(4, 3) along one axis, at the points 0, 1, -1, 2, -2 and
 * infinity. Four outputs of a 3-tap correlation are winograd_output of the six products of
 * winograd_input and winograd_weights. Elements are `step` vectors apart; in place is allowed. */
#pragma once

#include "base/simd.h"

ALWAYS_INLINE void winograd_input(vfloat *out, const vfloat *in, ptrdiff_t step)
{
    vfloat d0 = in[0], d1 = in[step], d2 = in[2 * step], d3 = in[3 * step], d4 = in[4 * step],
           d5 = in[5 * step];
    vfloat even1 = d4 - 4 * d2, odd1 = d3 - 4 * d1, even2 = d4 - d2, odd2 = d3 - d1;
    out[0] = 4 * (d0 - d2) + even2;
    out[step] = even1 + odd1;
    out[2 * step] = even1 - odd1;
    out[3 * step] = even2 + 2 * odd2;
    out[4 * step] = even2 - 2 * odd2;
    out[5 * step] = (d5 - d3) - 4 * odd2;
}

/* Three in, six out. */
ALWAYS_INLINE void winograd_weights(vfloat *out, const vfloat *in, ptrdiff_t step)
{
    vfloat g0 = in[0], g1 = in[step], g2 = in[2 * step];
    vfloat even1 = (g0 + g2) * (-1 / 6.0F), even2 = (g0 + 4 * g2) * (1 / 24.0F);
    out[0] = g0 * 0.25F;
    out[step] = even1 - g1 * (1 / 6.0F);
    out[2 * step] = even1 + g1 * (1 / 6.0F);
    out[3 * step] = even2 + g1 * (1 / 12.0F);
    out[4 * step] = even2 - g1 * (1 / 12.0F);
    out[5 * step] = g2;
}

/* Six in, four out. */
ALWAYS_INLINE void winograd_output(vfloat *out, const vfloat *in, ptrdiff_t step)
{
    vfloat sum1 = in[step] + in[2 * step], difference1 = in[step] - in[2 * step];
    vfloat sum2 = in[3 * step] + in[4 * step], difference2 = in[3 * step] - in[4 * step];
    vfloat first = in[0], last = in[5 * step];
    out[0] = first + sum1 + sum2;
    out[step] = difference1 + 2 * difference2;
    out[2 * step] = sum1 + 4 * sum2;
    out[3 * step] = difference1 + 8 * difference2 + last;
}
