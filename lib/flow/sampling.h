/* For NAME.simd.c files: a plane's values at the places where flow takes a run of pixels. */
#pragma once

#include "base/simd.h"
#include "flow/frame.h"

struct places {
    int32_t offsets[LANES]; /* of the pixel at or before each, from the plane's origin */
    vfloat x, y;            /* the rest */
    vint inside;
};

ALWAYS_INLINE struct places places_of(const struct padded_plane *plane, int x, int y, vfloat u,
                                      vfloat v)
{
    vfloat to_x = vto_float(LANE_INDEX + x) + u, to_y = (float)y + v;
    vfloat held_x = vclamp(to_x, 0, plane->width - 1), held_y = vclamp(to_y, 0, plane->height - 1);
    vint column = vtruncate(held_x), row = vtruncate(held_y);
    vint offsets = row * (int32_t)plane->stride + column;
    struct places places = { .x = held_x - vto_float(column),
                             .y = held_y - vto_float(row),
                             .inside = vabs(to_x - held_x) + vabs(to_y - held_y) < 0.25F };
    memcpy(places.offsets, &offsets, sizeof offsets);
    return places;
}

/* Four pixels along a row from each place. */
ALWAYS_INLINE void gather_runs(vfloat runs[4], const float *origin, const struct places *places)
{
    const float *at[LANES];
    UNROLLED_FOR (int i = 0; i < LANES; i++)
        at[i] = origin + places->offsets[i];
    vgather_transposed(runs, at);
}

ALWAYS_INLINE vfloat sample_linear(const struct padded_plane *plane, const struct places *places)
{
    vfloat above[4], below[4];
    gather_runs(above, plane->origin, places);
    gather_runs(below, plane->origin + plane->stride, places);
    vfloat left = above[0] + places->y * (below[0] - above[0]);
    vfloat right = above[1] + places->y * (below[1] - above[1]);
    return left + places->x * (right - left);
}

/* How much brighter the second frame is at those places than the first is from (x, y) on. */
ALWAYS_INLINE vfloat brightness_change(const struct flow_level *level, const struct places *places,
                                       int x, int y)
{
    return sample_linear(level->second[0], places) * level->gain[1] -
           vload(plane_row(level->first[0], y) + x) * level->gain[0] +
           (level->offset[1][0] - level->offset[0][0]);
}

/* Keys's cubic, sharper than usual so that fine detail is not drawn to whole pixels. */
ALWAYS_INLINE void cubic_weights(vfloat weights[4], vfloat t)
{
    vfloat rest = 1 - t, bend = -0.7F * t * rest, blend = t * t * (3 - 2 * t);
    weights[0] = bend * rest;
    weights[3] = bend * t;
    weights[1] = 1 - blend - weights[3];
    weights[2] = blend - weights[0];
}

ALWAYS_INLINE vfloat sample_cubic(const struct padded_plane *plane, const struct places *places,
                                  const vfloat across[4], const vfloat down[4])
{
    vfloat sum = { 0 }, runs[4];
    UNROLLED_FOR (int j = 0; j < 4; j++) {
        gather_runs(runs, plane_row(plane, j - 1) - 1, places);
        sum += down[j] * (across[0] * runs[0] + across[1] * runs[1] + across[2] * runs[2] +
                          across[3] * runs[3]);
    }
    return sum;
}
