#include "scene/relief.h"

#include "scene/material.h"

enum { LINEAR_STEPS = 32, BINARY_STEPS = 6 };

struct search {
    const struct layer *map;
    float (*uv)[2][MAX_LANES];
    vfloat start[2], travel[2]; /* of the coordinates, from the top of the relief to its bottom */
};

static void go_to(const struct search *search, vfloat depth)
{
    for (int i = 0; i < 2; i++)
        vstore(search->uv[0][i], search->start[i] + depth * search->travel[i]);
}

static vint is_buried(const struct search *search, vfloat depth)
{
    float height[4][MAX_LANES];
    go_to(search, depth);
    PER_ISA(layer_kernels).look_up(search->map, search->uv, height);
    return depth >= 1 - vload(height[0]);
}

/* Even steps find the first that is under the surface, and halving then closes in. */
vfloat PER_ISA(relief_descend)(const struct layer *map, float uv[3][2][MAX_LANES],
                               const vfloat steps[2])
{
    struct search search = { .map = map, .uv = uv };
    for (int i = 0; i < 2; i++) {
        search.start[i] = vload(uv[0][i]);
        search.travel[i] = steps[0] * vload(uv[1][i]) + steps[1] * vload(uv[2][i]);
    }
    vfloat buried = vsplat(1), step = vsplat(1.0F / LINEAR_STEPS);
    vint found = { 0 };
    for (int i = 1; i < LINEAR_STEPS && vmask_bits(~found); i++) {
        vint now = is_buried(&search, step * (float)i) & ~found;
        buried = vselect(now, step * (float)i, buried);
        found |= now;
    }
    for (int i = 0; i < BINARY_STEPS; i++) {
        step *= 0.5F;
        buried = vselect(is_buried(&search, buried - step), buried - step, buried);
    }
    go_to(&search, buried - step / 2);
    return buried - step / 2;
}

ALWAYS_INLINE void shift(float *value, const float *first, const float *second,
                         const vfloat steps[2])
{
    vstore(value, vload(value) + steps[0] * vload(first) + steps[1] * vload(second));
}

void PER_ISA(place_shift)(struct place_lanes *place, unsigned uses, const vfloat steps[2])
{
    for (int set = 0; set < MAX_UV_SETS; set++)
        for (int i = 0; i < 2 && uses >> set & 1; i++)
            shift(place->uv[set][0][i], place->uv[set][1][i], place->uv[set][2][i], steps);
    for (int i = 0; i < 3 && uses & USES_POSITION; i++)
        shift(place->position[0][i], place->position[1][i], place->position[2][i], steps);
}
