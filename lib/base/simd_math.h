/* Elementary functions for NAME.simd.c files, good to a few units in a float's last place.
 * NaN gives NaN. simd.h has vexp2 and vlog2, which are quicker and skip the special cases. */
#pragma once

#include "base/simd.h"

ALWAYS_INLINE vint vis_nan(vfloat v)
{
    return (vint)vabs(v) > (vint)vsplat(INFINITY);
}

/* The size of the first with the sign of the second. */
ALWAYS_INLINE vfloat vcopysign(vfloat size, vfloat sign)
{
    return (vfloat)((vint)vabs(size) | ((vint)sign & INT32_MIN));
}

/* Added to a number below 2^22 in size, this leaves its nearest integer in the low bits. */
#define ROUNDING_BIAS 0x1.8p23F

/* The nearest whole number, ties to even, for any value. */
ALWAYS_INLINE vfloat vnearest(vfloat v)
{
    vfloat size = vabs(v);
    return vselect(size < 0x1p23F, vcopysign(size + 0x1p23F - 0x1p23F, v), v);
}

/* Of `quarters` right angles plus `rest` radians, for a rest within pi/4: Taylor series. */
ALWAYS_INLINE void vsincos_reduced(vint quarters, vfloat rest, vfloat *sine, vfloat *cosine)
{
    vfloat r2 = rest * rest;
    vfloat odd = -1 / 6.0F + r2 * (1 / 120.0F + r2 * (-1 / 5040.0F + r2 * (1 / 362880.0F)));
    vfloat even = -0.5F + r2 * (1 / 24.0F + r2 * (-1 / 720.0F + r2 * (1 / 40320.0F)));
    vfloat s = rest + rest * r2 * odd, c = 1 + r2 * even;
    vint swapped = (quarters & 1) != 0;
    *sine = (vfloat)((vint)vselect(swapped, c, s) ^ (((quarters & 2) != 0) & INT32_MIN));
    *cosine =
        (vfloat)((vint)vselect(swapped, s, c) ^ (((((quarters & 3) + 1) & 2) != 0) & INT32_MIN));
}

/* Past this many radians, vsincos loses accuracy. */
#define SINCOS_RANGE 1e4F

ALWAYS_INLINE void vsincos(vfloat radians, vfloat *sine, vfloat *cosine)
{
    vfloat biased = radians * (float)M_2_PI + ROUNDING_BIAS, quarters = biased - ROUNDING_BIAS;
    /* pi/2 in parts, the first two so short that their products are exact. */
    vfloat rest = radians - quarters * 0x1.92p0F - quarters * 0x1.fb4p-12F -
                  quarters * (float)(M_PI_2 - 0x1.92p0 - 0x1.fb4p-12);
    vsincos_reduced((vint)biased, rest, sine, cosine);
}

/* The same of 2 pi x turns, which is quicker, for up to 2^20 turns. */
ALWAYS_INLINE void vsincos_turns(vfloat turns, vfloat *sine, vfloat *cosine)
{
    vfloat biased = turns * 4 + ROUNDING_BIAS;
    vsincos_reduced((vint)biased, (turns * 4 - (biased - ROUNDING_BIAS)) * (float)M_PI_2, sine,
                    cosine);
}

ALWAYS_INLINE vfloat vsin(vfloat radians)
{
    vfloat sine, cosine;
    vsincos(radians, &sine, &cosine);
    return sine;
}

ALWAYS_INLINE vfloat vcos(vfloat radians)
{
    vfloat sine, cosine;
    vsincos(radians, &sine, &cosine);
    return cosine;
}

/* From -pi to pi; 0 at the origin. A minimax polynomial covers the first eighth of the circle. */
ALWAYS_INLINE vfloat vatan2(vfloat y, vfloat x)
{
    vfloat across = vabs(x), up = vabs(y);
    vfloat lesser = vmin(across, up), greater = vmax(up, across); /* NaN reaches one of them */
    vfloat t = vselect(greater == 0, lesser, lesser / greater), t2 = t * t, t4 = t2 * t2;
    vfloat even =
        -0.333331527F + t4 * (-0.142110548F + t4 * (-0.0755220885F + t4 * -0.0163678829F));
    vfloat odd = 0.199937728F + t4 * (0.106660023F + t4 * (0.0432117916F + t4 * 0.00292068045F));
    vfloat angle = t + t * t2 * (even + t2 * odd);
    angle = vselect(up > across, (float)M_PI_2 - angle, angle);
    return vcopysign(vselect(x < 0, (float)M_PI - angle, angle), y);
}

/* ln 2 in parts, the first so short that its product with an exponent is exact. */
#define LN2_HIGH 0x1.62ep-1F
#define LN2_LOW ((float)(M_LN2 - 0x1.62ep-1))

/* Overflows to infinity and underflows to 0. */
ALWAYS_INLINE vfloat vexp(vfloat x)
{
    x = vmin(vsplat(89), vmax(vsplat(-104), x));
    vfloat biased = x * (float)M_LOG2E + ROUNDING_BIAS, whole = biased - ROUNDING_BIAS;
    vfloat t = x - whole * LN2_HIGH - whole * LN2_LOW;
    vfloat high = 1 / 24.0F + t * (1 / 120.0F + t * (1 / 720.0F + t * (1 / 5040.0F)));
    vfloat series = 1 + t * (1 + t * (0.5F + t * (1 / 6.0F + t * high)));
    /* The power of two goes in as two factors, since one may be out of a float's range. */
    vint exponents = ((vint)biased + 2 * 127) & 511, first = exponents >> 1;
    return series * (vfloat)(first << 23) * (vfloat)(((exponents - first) & 255) << 23);
}

/* The natural logarithm: minus infinity at 0 and NaN below. */
ALWAYS_INLINE vfloat vlog(vfloat x)
{
    vint tiny = x < 0x1p-126F;
    vint bits = (vint)vabs(vselect(tiny, x * 0x1p24F, x));
    vint exponent = (bits - (vint)vsplat((float)M_SQRT1_2)) >> 23;
    vfloat mantissa = (vfloat)(bits - exponent * (1 << 23));
    vfloat s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    vfloat series = 2 / 3.0F + s2 * (2 / 5.0F + s2 * (2 / 7.0F + s2 * (2 / 9.0F)));
    vfloat whole = vto_float(exponent - (tiny & 24));
    vfloat result = whole * LN2_HIGH + (2 * s + (s * s2 * series + whole * LN2_LOW));
    result = vselect(x < INFINITY, result, x);
    return vselect(x > 0, result, vselect(x == 0, vsplat(-INFINITY), vsplat(NAN)));
}
