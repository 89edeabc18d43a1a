/* For NAME.simd.c files: a three-vector in each lane. */
#pragma once

#include "base/simd.h"

struct v3 {
    vfloat x, y, z;
};

ALWAYS_INLINE struct v3 v3_splat(const float v[3])
{
    return (struct v3){ vsplat(v[0]), vsplat(v[1]), vsplat(v[2]) };
}

/* Lane i comes from at[i], of which four floats are read. */
ALWAYS_INLINE struct v3 v3_gather(const float *const at[LANES])
{
    vfloat v[4];
    vgather_transposed(v, at);
    return (struct v3){ v[0], v[1], v[2] };
}

ALWAYS_INLINE struct v3 v3_add(struct v3 a, struct v3 b)
{
    return (struct v3){ a.x + b.x, a.y + b.y, a.z + b.z };
}

ALWAYS_INLINE struct v3 v3_sub(struct v3 a, struct v3 b)
{
    return (struct v3){ a.x - b.x, a.y - b.y, a.z - b.z };
}

ALWAYS_INLINE struct v3 v3_mul(struct v3 a, struct v3 b)
{
    return (struct v3){ a.x * b.x, a.y * b.y, a.z * b.z };
}

ALWAYS_INLINE struct v3 v3_scale(struct v3 a, vfloat factor)
{
    return (struct v3){ a.x * factor, a.y * factor, a.z * factor };
}

/* sum + a * factor */
ALWAYS_INLINE struct v3 v3_add_scaled(struct v3 sum, struct v3 a, vfloat factor)
{
    return v3_add(sum, v3_scale(a, factor));
}

ALWAYS_INLINE vfloat v3_dot(struct v3 a, struct v3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

ALWAYS_INLINE struct v3 v3_cross(struct v3 a, struct v3 b)
{
    return (struct v3){ a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x };
}

/* A zero vector stays zero. */
ALWAYS_INLINE struct v3 v3_unit(struct v3 a)
{
    return v3_scale(a, 1 / vsqrt(v3_dot(a, a) + 1e-37F));
}

ALWAYS_INLINE struct v3 v3_select(vint mask, struct v3 yes, struct v3 no)
{
    return (struct v3){ vselect(mask, yes.x, no.x), vselect(mask, yes.y, no.y),
                        vselect(mask, yes.z, no.z) };
}
