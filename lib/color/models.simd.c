#include "base/fail.h"
#include "color/models_plan.h"
#include "color/planes.h"

#include <float.h>

ALWAYS_INLINE vfloat greatest(const vfloat v[3])
{
    return vmax(vmax(v[0], v[1]), v[2]);
}

ALWAYS_INLINE vfloat least(const vfloat v[3])
{
    return vmin(vmin(v[0], v[1]), v[2]);
}

ALWAYS_INLINE vfloat ratio_or(vfloat top, vfloat bottom, float otherwise)
{
    return vselect(vabs(bottom) >= FLT_MIN, top / bottom, vsplat(otherwise));
}

/* Chroma that is only rounding error counts as none, so that grey has hue 0. */
ALWAYS_INLINE void to_hue_model(vfloat v[4], bool lightness)
{
    vfloat high = greatest(v), low = least(v), chroma = high - low;
    chroma = vselect(chroma > 4e-6F * high, chroma, vsplat(0));
    vint red = v[0] == high, green = v[1] == high;
    vfloat turn = vselect(red, v[1] - v[2], vselect(green, v[2] - v[0], v[0] - v[1]));
    vfloat hue = ratio_or(60 * turn, chroma, 0) +
                 vselect(red, vsplat(0), vselect(green, vsplat(120), vsplat(240)));
    v[0] = vselect(chroma > 0, vselect(hue < 0, hue + 360, hue), vsplat(0));
    v[1] = ratio_or(chroma, lightness ? vmin(high + low, 2 - high - low) : high, 0);
    v[2] = lightness ? 0.5F * (high + low) : high;
}

/* Each channel is a trapezium in hue, centred on its own. */
ALWAYS_INLINE void from_hue_model(vfloat v[4], bool lightness)
{
    vfloat chroma = v[1] * (lightness ? 2 * vmin(v[2], 1 - v[2]) : v[2]);
    vfloat high = lightness ? v[2] + 0.5F * chroma : v[2];
    vfloat turns = vclamp(v[0] * (1 / 360.0F), -1e9F, 1e9F), sixths = 6 * (turns - vfloor(turns));
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        vfloat distance = vabs(sixths - 2.0F * (float)c);
        v[c] = high - chroma * vclamp(vmin(distance, 6 - distance) - 1, 0, 1);
    }
}

ALWAYS_INLINE void to_cmyk(vfloat v[4])
{
    vfloat high = greatest(v), scale = ratio_or(vsplat(1), high, 0);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        v[c] = (high - v[c]) * scale;
    v[3] = 1 - high;
}

ALWAYS_INLINE void from_cmyk(vfloat v[4])
{
    UNROLLED_FOR (int c = 0; c < 3; c++)
        v[c] = (1 - v[c]) * (1 - v[3]);
}

/* Black takes the chromaticity of white. */
ALWAYS_INLINE void to_xyy(vfloat v[4])
{
    vfloat sum = v[0] + v[1] + v[2];
    v[2] = v[1];
    v[0] = ratio_or(v[0], sum, (float)(WHITE_X / (WHITE_X + 1 + WHITE_Z)));
    v[1] = ratio_or(v[1], sum, (float)(1 / (WHITE_X + 1 + WHITE_Z)));
}

ALWAYS_INLINE void from_xyy(vfloat v[4])
{
    vfloat sum = ratio_or(v[2], v[1], 0), z = 1 - v[0] - v[1];
    v[0] *= sum;
    v[1] = v[2];
    v[2] = z * sum;
}

/* A third of the bits, negated, is near the reciprocal cube root, which series in the residual
 * then refine without dividing. */
ALWAYS_INLINE vfloat cube_root(vfloat x)
{
    vfloat y = (vfloat)vtruncate(1419915000.0F - vto_float((vint)x) * (1 / 3.0F));
    vfloat r = 1 - (x * y) * (y * y);
    y += (y * r) * (1 / 3.0F + r * (2 / 9.0F + r * (14 / 81.0F)));
    vfloat root = (x * y) * y;
    return root + (root * (2 / 3.0F)) * (1 - root * y);
}

/* CIE's f(t), less its value at black. */
#define LAB_BLACK (4 / 29.0F)
#define LAB_SLOPE (841 / 108.0F)
#define LAB_KNEE (216 / 24389.0F)

ALWAYS_INLINE vfloat compress(vfloat t)
{
    return vselect(t > LAB_KNEE, cube_root(vabs(t)) - LAB_BLACK, t * LAB_SLOPE);
}

ALWAYS_INLINE vfloat expand(vfloat f)
{
    vfloat root = f + LAB_BLACK;
    return vselect(f > LAB_KNEE * LAB_SLOPE, root * root * root, f * (1 / LAB_SLOPE));
}

#define WHITE_U ((float)(4 * WHITE_X / (WHITE_X + 15 + 3 * WHITE_Z)))
#define WHITE_V ((float)(9 / (WHITE_X + 15 + 3 * WHITE_Z)))

ALWAYS_INLINE void to_luv(vfloat v[4])
{
    vfloat scale = ratio_or(vsplat(1), v[0] + 15 * v[1] + 3 * v[2], 0);
    vfloat lightness = 116 * compress(v[1]);
    v[2] = 13 * lightness * (9 * v[1] * scale - WHITE_V) + 0.0F; /* not -0 */
    v[1] = 13 * lightness * (4 * v[0] * scale - WHITE_U) + 0.0F;
    v[0] = lightness;
}

ALWAYS_INLINE void from_luv(vfloat v[4])
{
    vfloat scale = ratio_or(vsplat(1 / 13.0F), v[0], 0), y = expand(v[0] * (1 / 116.0F));
    vfloat u_prime = v[1] * scale + WHITE_U, v_prime = v[2] * scale + WHITE_V;
    vfloat unit = ratio_or(y, 4 * v_prime, 0);
    v[0] = 9 * u_prime * unit;
    v[1] = y;
    v[2] = (12 - 3 * u_prime - 20 * v_prime) * unit;
}

/* The margin forgives rounding in a round trip through another model. */
ALWAYS_INLINE vint out_of_gamut(const vfloat v[3])
{
    return (least(v) < -1e-4F) | (greatest(v) > 1 + 1e-4F);
}

ALWAYS_INLINE void run_on_pixels(vfloat v[4], enum color_op op, float m[3][4])
{
    vfloat mixed[3];
    UNROLLED_FOR (int c = 0; c < 3; c++)
        mixed[c] = m[c][3] + m[c][0] * v[0] + m[c][1] * v[1] + m[c][2] * v[2];
    vint outside = out_of_gamut(v);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        v[c] = op == STEP_AFFINE     ? mixed[c]
               : op == STEP_COMPRESS ? compress(v[c])
               : op == STEP_EXPAND   ? expand(v[c])
               : op == STEP_CLIP     ? vclamp(v[c], 0, 1)
               : op == STEP_MARK     ? vclamp(vselect(outside, vsplat(m[0][c]), v[c]), 0, 1)
                                     : v[c];
    if (op == STEP_TO_HSV || op == STEP_TO_HSL)
        to_hue_model(v, op == STEP_TO_HSL);
    else if (op == STEP_FROM_HSV || op == STEP_FROM_HSL)
        from_hue_model(v, op == STEP_FROM_HSL);
    else if (op == STEP_TO_CMYK)
        to_cmyk(v);
    else if (op == STEP_FROM_CMYK)
        from_cmyk(v);
    else if (op == STEP_TO_XYY)
        to_xyy(v);
    else if (op == STEP_FROM_XYY)
        from_xyy(v);
    else if (op == STEP_TO_LUV)
        to_luv(v);
    else if (op == STEP_FROM_LUV)
        from_luv(v);
    else if (op == STEP_MAP)
        vset_luma(v, mixed[0], vclamp(mixed[0], 0, 1), false);
}

ALWAYS_INLINE void run_on_planes(struct planes *planes, enum color_op op, float m[3][4])
{
    for (int i = 0, end = planes->vectors; i < end; i++) {
        vfloat v[4];
        UNROLLED_FOR (int c = 0; c < 4; c++)
            v[c] = planes->at[c][i];
        run_on_pixels(v, op, m);
        UNROLLED_FOR (int c = 0; c < 3; c++)
            planes->at[c][i] = v[c];
        if (op == STEP_TO_CMYK)
            planes->at[3][i] = v[3];
    }
}

static void run_step(struct planes *planes, const struct color_step *step)
{
    float m[3][4];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            m[i][j] = (float)(j < 3 ? step->matrix[i][j] : step->offset[i]);
#define SPECIALISED(op)               \
    case op:                          \
        run_on_planes(planes, op, m); \
        break
    switch (step->op) {
        SPECIALISED(STEP_AFFINE);
        SPECIALISED(STEP_TO_HSV);
        SPECIALISED(STEP_FROM_HSV);
        SPECIALISED(STEP_TO_HSL);
        SPECIALISED(STEP_FROM_HSL);
        SPECIALISED(STEP_TO_CMYK);
        SPECIALISED(STEP_FROM_CMYK);
        SPECIALISED(STEP_TO_XYY);
        SPECIALISED(STEP_FROM_XYY);
        SPECIALISED(STEP_TO_LUV);
        SPECIALISED(STEP_FROM_LUV);
        SPECIALISED(STEP_COMPRESS);
        SPECIALISED(STEP_EXPAND);
        SPECIALISED(STEP_CLIP);
        SPECIALISED(STEP_MAP);
        SPECIALISED(STEP_MARK);
    case STEP_CURVE:
        for (int c = 0; c < 3; c++)
            PER_ISA(curve_step_run)((float *)planes->at[c], planes->pixels, step->curve);
    }
}

/* Adds NaN to `unknown` for each pixel that has a channel that is not finite, and 0 for others. */
static void find_unknown(vfloat *unknown, const struct planes *planes, int colors)
{
    for (int c = 0; c < colors; c++)
        for (int i = 0; i < planes->vectors; i++)
            unknown[i] += planes->at[c][i] * 0;
}

static bool fits_integers(const struct planes *planes, const struct image_info *info)
{
    float reach = 0.5F + 0.6F / (float)info->maxval;
    vint outside = { 0 };
    for (int i = 0; i < planes->vectors; i++) {
        vint fits = LANE_INDEX >= planes->pixels - i * LANES;
        vint all = (vabs(planes->at[0][i] - 0.5F) <= reach) &
                   (vabs(planes->at[1][i] - 0.5F) <= reach) &
                   (vabs(planes->at[2][i] - 0.5F) <= reach);
        outside |= ~(fits | all);
    }
    return !vmask_bits(outside);
}

void PER_ISA(color_plan_band)(const struct source *self, struct span rows)
{
    const struct color_plan *plan = self->state;
    const struct image_info *from = &self->input->info, *to = &self->info;
    struct planes planes = { 0 };
    vfloat unknown[PLANE_VECTORS];
    int colors = MIN(color_channels(to), ALPHA_PLANE);
    bool floats = from->type == SAMPLE_FLOAT, checks = plan->may_clip;
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < to->width; x += PLANE_PIXELS) {
            PER_ISA(planes_load)(&planes, self->input->row[y], x, from, plan->table);
            if (floats)
                find_unknown(memset(unknown, 0, sizeof unknown), &planes, color_channels(from));
            for (int i = plan->table != NULL; i < plan->count; i++)
                run_step(&planes, &plan->steps[i]);
            if (floats) {
                find_unknown(unknown, &planes, colors);
                for (int c = 0; c < colors; c++)
                    for (int i = 0; i < planes.vectors; i++)
                        planes.at[c][i] += unknown[i];
            }
            if (checks && !fits_integers(&planes, to)) {
                WARN_ONCE("colours that are out of range or unknown are clipped; see --gamut, or "
                          "use -f pfm");
                checks = false;
            }
            PER_ISA(planes_store)(self->row[y], x, &planes, to);
        }
    }
}
