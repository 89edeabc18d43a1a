/* For the .simd.c files of lib/trace: small helpers for a ray in each lane. */
#pragma once

#include "base/simd_math.h"
#include "math/vector3_simd.h"
#include "trace/sampler.h"

#define PI ((float)M_PI)
#define ZERO vsplat(0)
#define BLACK ((struct v3){ ZERO, ZERO, ZERO })

#define FOR_LANES(lane, mask)                                                \
    for (unsigned lane##_bits = vmask_bits(mask), lane = 0;                  \
         lane##_bits && (lane = (unsigned)__builtin_ctz(lane##_bits), true); \
         lane##_bits &= lane##_bits - 1)

ALWAYS_INLINE bool any_lane(vint mask)
{
    return vmask_bits(mask) != 0;
}

ALWAYS_INLINE vfloat only_where(vint mask, vfloat value)
{
    return (vfloat)(mask & (vint)value);
}

ALWAYS_INLINE struct v3 color_where(vint mask, struct v3 a)
{
    return (struct v3){ only_where(mask, a.x), only_where(mask, a.y), only_where(mask, a.z) };
}

ALWAYS_INLINE struct v3 gray(vfloat level)
{
    return (struct v3){ level, level, level };
}

ALWAYS_INLINE vfloat mean_channel(struct v3 a)
{
    return (a.x + a.y + a.z) * (1 / 3.0F);
}

ALWAYS_INLINE struct v3 magnitudes(struct v3 a)
{
    return (struct v3){ vabs(a.x), vabs(a.y), vabs(a.z) };
}

ALWAYS_INLINE vfloat peak_channel(struct v3 a)
{
    return vmax(vabs(a.x), vmax(vabs(a.y), vabs(a.z)));
}

ALWAYS_INLINE struct v3 blend(struct v3 from, struct v3 to, vfloat share)
{
    return v3_add_scaled(from, v3_sub(to, from), share);
}

ALWAYS_INLINE void read_lane(float to[3], const struct v3 *from, unsigned lane)
{
    to[0] = from->x[lane];
    to[1] = from->y[lane];
    to[2] = from->z[lane];
}

ALWAYS_INLINE void write_lane(struct v3 *to, unsigned lane, const float from[3])
{
    to->x[lane] = from[0];
    to->y[lane] = from[1];
    to->z[lane] = from[2];
}

/* Lane i takes four floats from at[i] + offset. */
ALWAYS_INLINE struct v3 gather_row(const float *const at[LANES], size_t offset, vfloat *fourth)
{
    const float *moved[LANES];
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        moved[lane] = at[lane] + offset;
    vfloat rows[4];
    vgather_transposed(rows, moved);
    *fourth = rows[3];
    return (struct v3){ rows[0], rows[1], rows[2] };
}

/* `away` mirrored about a unit axis; both point off the surface. */
ALWAYS_INLINE struct v3 mirrored(struct v3 away, struct v3 axis)
{
    return v3_sub(v3_scale(axis, 2 * v3_dot(away, axis)), away);
}

/* Two unit vectors across a third: Duff et al., "Building an Orthonormal Basis, Revisited". */
ALWAYS_INLINE void axes_across(struct v3 n, struct v3 *first, struct v3 *second)
{
    vfloat sign = vcopysign(vsplat(1), n.z), a = -1 / (sign + n.z), b = n.x * n.y * a;
    *first = (struct v3){ 1 + sign * n.x * n.x * a, sign * b, -sign * n.x };
    *second = (struct v3){ b, sign + n.y * n.y * a, -n.y };
}

/* The unit vector at an angle from an axis, `turns` of the way round it. */
static inline struct v3 around_axis(const struct v3 *axis, vfloat cosine, vfloat turns)
{
    struct v3 first, second;
    vfloat across, along, sine = vsqrt(vmax(1 - cosine * cosine, ZERO));
    axes_across(*axis, &first, &second);
    vsincos_turns(turns, &across, &along);
    return v3_add_scaled(v3_add_scaled(v3_scale(*axis, cosine), first, sine * along), second,
                         sine * across);
}

/* Each lane finds the interval of its running sums that holds its uniform number, which is then
 * stretched to fill it. The lanes step together, so their loads overlap. */
ALWAYS_INLINE vint pick_intervals(const float *const sums[LANES], int count, vfloat *uniform,
                                  vfloat *chance)
{
    float wanted[LANES];
    const float *at[LANES];
    vstore(wanted, *uniform);
    memcpy(at, sums, sizeof at);
    for (; count > 1; count -= count / 2)
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            at[lane] += -(at[lane][count / 2] <= wanted[lane]) & count / 2;
    vint index = { 0 };
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        index[lane] = (int32_t)(at[lane] - sums[lane]);
    struct v3 ends = v3_gather(at); /* sums are followed by room for two more */
    *chance = ends.y - ends.x;
    *uniform = vclamp((*uniform - ends.x) / *chance, 0, BELOW_ONE);
    return index;
}

/* The power heuristic: the share of the strategy with density `own`. */
ALWAYS_INLINE vfloat strategy_share(vfloat own, vfloat other)
{
    vfloat ratio = other / own;
    return 1 / (1 + ratio * ratio);
}
