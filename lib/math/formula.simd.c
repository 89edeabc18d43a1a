#include "base/simd_math.h"
#include "math/formula_graph.h"

/* A mask's set bits are a NaN. */
ALWAYS_INLINE vfloat unknown_where(vint mask, vfloat value)
{
    return (vfloat)((vint)value | mask);
}

ALWAYS_INLINE vfloat truth(vint holds, vfloat a, vfloat b)
{
    return unknown_where(vis_nan(a) | vis_nan(b), (vfloat)(holds & (vint)vsplat(1)));
}

/* A difference of levels keeps the rounding error of numbers near 1, however small it is. */
ALWAYS_INLINE vint are_equal(vfloat a, vfloat b, bool tolerant)
{
    if (!tolerant)
        return a == b;
    vfloat size = vmin(vabs(a), vabs(b));
    return (a == b) | (vabs(a - b) < vmin(size * 0x1p-7F, vmax(size, vsplat(1)) * 0x1p-22F));
}

ALWAYS_INLINE vfloat floor_of(vfloat v)
{
    vfloat nearest = vnearest(v);
    return nearest + vto_float(nearest > v);
}

/* Halves go away from zero. */
ALWAYS_INLINE vfloat round_of(vfloat v)
{
    vfloat whole = floor_of(vabs(v));
    return vcopysign(whole - vto_float(vabs(v) - whole >= 0.5F), v);
}

/* Has the divisor's sign, also where the quotient rounds up to a whole number. */
ALWAYS_INLINE vfloat remainder_of(vfloat a, vfloat b)
{
    vfloat rest = a - b * floor_of(a / b);
    rest = vselect(rest * b < 0, rest + b, rest);
    return vselect(rest == b, vsplat(0), rest);
}

ALWAYS_INLINE vfloat log2_of(vfloat v)
{
    vint ordinary = (v >= 0x1p-126F) & (v < INFINITY);
    if (!vmask_bits(~ordinary))
        return vlog2(v);
    return vselect(ordinary, vlog2(v), vlog(v) * (float)M_LOG2E);
}

ALWAYS_INLINE vfloat power_of(vfloat base, vfloat exponent)
{
    vfloat bits = vselect(exponent == 0, exponent, log2_of(vabs(base)) * exponent);
    vfloat size = vselect(bits < -126, vsplat(0), vexp2(bits));
    size = vselect(bits > 127, vsplat(INFINITY), size);
    vint negative = base < 0, odd = vnearest(exponent * 0.5F) != exponent * 0.5F;
    vint undefined = vis_nan(base) | vis_nan(bits) | (negative & (vnearest(exponent) != exponent));
    return unknown_where(undefined, vselect(negative & odd, -size, size));
}

ALWAYS_INLINE vfloat wave_of(vfloat radians, bool cosine)
{
    vfloat wave = cosine ? vcos(radians) : vsin(radians);
    for (unsigned far = vmask_bits(vabs(radians) > SINCOS_RANGE); far; far &= far - 1) {
        int lane = __builtin_ctz(far);
        wave[lane] = cosine ? cosf(radians[lane]) : sinf(radians[lane]);
    }
    return wave;
}

/* Compilers drop the loads of operands that the expression leaves out. */
#define KERNEL(name, expression)                                                      \
    static void run_##name(float *out, const float *first, const float *second,       \
                           const float *third, size_t count, bool tolerant)           \
    {                                                                                 \
        for (size_t i = 0; i < count; i += LANES) {                                   \
            vfloat a = vload(first + i), b = vload(second + i), c = vload(third + i); \
            (void)b, (void)c, (void)tolerant;                                         \
            vstore(out + i, expression);                                              \
        }                                                                             \
    }

KERNEL(add, a + b)
KERNEL(subtract, a - b)
KERNEL(multiply, (a * b))
KERNEL(divide, a / b)
KERNEL(mod, remainder_of(a, b))
KERNEL(pow, power_of(a, b))
KERNEL(less, truth((a < b) & ~are_equal(a, b, tolerant), a, b))
KERNEL(equal, truth(are_equal(a, b, tolerant), a, b))
KERNEL(both, vselect((a == 0) | (b == 0), vsplat(0), truth(~(vint){ 0 }, a, b)))
KERNEL(deny, truth(a == 0, a, a))
KERNEL(known, vto_float(vis_nan(a) + 1))
KERNEL(choose, unknown_where(vis_nan(a), vselect(a != 0, b, c)))
KERNEL(min, unknown_where(vis_nan(a), vmin(a, b)))
KERNEL(max, unknown_where(vis_nan(a), vmax(a, b)))
KERNEL(abs, vabs(a))
KERNEL(floor, floor_of(a))
KERNEL(round, round_of(a))
KERNEL(sqrt, vsqrt(a))
KERNEL(exp, vexp(a))
KERNEL(log, vlog(a))
KERNEL(log2, log2_of(a))
KERNEL(sin, wave_of(a, false))
KERNEL(cos, wave_of(a, true))
KERNEL(atan2, vatan2(a, b))

#define KERNEL_NAME(name, ...) run_##name,
const struct operation_kernels PER_ISA(operation_kernels) = { { FORMULA_OPERATIONS(KERNEL_NAME) } };
