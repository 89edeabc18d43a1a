#include "color/curve.h"
#include "base/simd.h"
#include "color/srgb.h"

#include <float.h>

/* coded = slope * light up to `knee`, and then (1 + offset) * light^exponent - offset */
static const struct power_law {
    float exponent, offset, slope, knee;
} power_laws[] = {
    [TRANSFER_REC709] = { 0.45F, 0.09929683F, 4.5F,
                          0.01805397F }, /* unrounded, so the parts meet */
    [TRANSFER_ADOBE] = { 256 / 563.0F, 0, 1, 0 },
    [TRANSFER_PROPHOTO] = { 1 / 1.8F, 0, 16, 1 / 512.0F },
};

/* Of 1023 codes, black is 95, white is 685, and 300 make a factor of ten. */
#define CINEON_WHITE (685 / 1023.0F)
#define CINEON_STOPS (1023 / 300.0F * (float)(M_LN10 / M_LN2))
#define CINEON_BLACK_LIGHT 0.010797752F /* 10^((95 - 685) / 300) */

ALWAYS_INLINE vfloat with_sign_of(vfloat size, vfloat sign)
{
    return (vfloat)((vint)size ^ ((vint)sign & INT32_MIN));
}

ALWAYS_INLINE vfloat law_encode(vfloat v, struct power_law law)
{
    vfloat curved = (1 + law.offset) * vpow(vabs(v), vsplat(law.exponent)) - law.offset;
    return vselect(vabs(v) > law.knee, with_sign_of(curved, v), v * law.slope);
}

ALWAYS_INLINE vfloat law_decode(vfloat v, struct power_law law)
{
    vfloat base = (vabs(v) + law.offset) * (1 / (1 + law.offset));
    vfloat curved = with_sign_of(vpow(base, vsplat(1 / law.exponent)), v);
    return vselect(vabs(v) > law.knee * law.slope, curved, v * (1 / law.slope));
}

ALWAYS_INLINE vfloat cineon_encode(vfloat light)
{
    vfloat lifted = vmax(light * (1 - CINEON_BLACK_LIGHT) + CINEON_BLACK_LIGHT, vsplat(FLT_MIN));
    return vmax(CINEON_WHITE + vlog2(lifted) * (1 / CINEON_STOPS), vsplat(0));
}

ALWAYS_INLINE vfloat cineon_decode(vfloat coded)
{
    return (vexp2((coded - CINEON_WHITE) * CINEON_STOPS) - CINEON_BLACK_LIGHT) *
           (1 / (1 - CINEON_BLACK_LIGHT));
}

/* Hable's filmic curve with his constants, over one denominator so that black stays exact. */
ALWAYS_INLINE vfloat hable(vfloat v)
{
    return v * (0.14F * v + 1 / 60.0F) / (v * (0.15F * v + 0.5F) + 0.06F);
}

/* Narkowicz's fit to the ACES reference curve. */
ALWAYS_INLINE vfloat aces(vfloat v)
{
    return v * (2.51F * v + 0.03F) / (v * (2.43F * v + 0.59F) + 0.14F);
}

ALWAYS_INLINE vfloat reinhard(vfloat v, float white)
{
    return (v + (v * (1 / white)) * (v * (1 / white))) / (1 + v);
}

/* Replaces each vector `v` by the formula's value. */
#define EACH(formula)                                                  \
    for (size_t i = 0; i < count; i += LANES) {                        \
        vfloat v = vload(values + i), result = (formula);              \
        vint known = (vabs(v) <= FLT_MAX) & (vabs(result) <= FLT_MAX); \
        vstore(values + i, vselect(known, result, vsplat(NAN)));       \
    }

static void run_transfer(float *values, size_t count, enum transfer transfer, bool encode)
{
    if (transfer == TRANSFER_LINEAR)
        return;
    if (transfer == TRANSFER_SRGB) {
        (encode ? PER_ISA(srgb_encode_run) : PER_ISA(srgb_decode_run))(values, count);
        return;
    }
    struct power_law law = power_laws[transfer];
    if (transfer == TRANSFER_CINEON)
        EACH(encode ? cineon_encode(v) : cineon_decode(v))
    else
        EACH(encode ? law_encode(v, law) : law_decode(v, law))
}

void PER_ISA(curve_step_run)(float *values, size_t count, struct curve_step step)
{
    float a = (float)step.a, b = (float)step.b, scale;
    switch (step.op) {
    case CURVE_LINE:
        EACH(a * v + b)
        break;
    case CURVE_POWER:
        EACH(vselect(v == 0, v, with_sign_of(vpow(vabs(v), vsplat(a)), v)))
        break;
    case CURVE_LOG:
        scale = (float)(1 / log2(1 + step.a));
        EACH(with_sign_of(vlog2(1 + a * vabs(v)) * scale, v))
        break;
    case CURVE_EXP:
        scale = (float)log2(1 + step.a);
        EACH(with_sign_of((vexp2(vabs(v) * scale) - 1) * (1 / a), v))
        break;
    case CURVE_STOPS:
        EACH(vselect(v > 0, vlog2(v), vsplat(NAN)))
        break;
    case CURVE_DECODE:
    case CURVE_ENCODE:
        run_transfer(values, count, (enum transfer)step.a, step.op == CURVE_ENCODE);
        break;
    case CURVE_REINHARD:
        EACH(reinhard(vclamp(v, 0, a), a))
        break;
    case CURVE_HABLE:
        scale = 1 / hable(vsplat(a))[0];
        EACH(hable(vclamp(v, 0, a)) * scale)
        break;
    case CURVE_ACES:
        scale = 1 / aces(vsplat(a))[0];
        EACH(aces(vclamp(v, 0, a)) * scale)
        break;
    }
}
