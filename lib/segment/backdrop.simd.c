#include "segment/backdrop.h"

#include "base/prefetch.h"
#include "base/simd_bytes.h"
#include "base/simd_pixels.h"

ALWAYS_INLINE void score(float *restrict scores, const float *features, size_t stride, int count,
                         const struct backdrop *backdrop, const float *given_first,
                         const float *given_slope, int channels)
{
    float first[MAX_FEATURES + 1], slope[MAX_FEATURES + 1]; /* copies, which stay in registers */
    for (int c = 0; c <= channels; c++) {
        first[c] = given_first[c];
        slope[c] = given_slope[c];
    }
    float bright = backdrop->tone != OBJECTS_DARK, dark = backdrop->tone != OBJECTS_BRIGHT;
    for (int x = 0; x < count; x += LANES) {
        vfloat place = vto_float(LANE_INDEX + x), sum = { 0 }, squares = { 0 };
        for (int c = 0; c < channels; c++) {
            vfloat difference = vload(features + c * stride + x) - (first[c] + slope[c] * place);
            sum += difference;
            squares += difference * difference;
        }
        vfloat gain =
            vselect(sum < 0, dark * (first[channels] + slope[channels] * place), vsplat(bright));
        vstore(scores + x, gain * (channels == 1 ? vabs(sum) : vsqrt(squares)));
    }
}

void PER_ISA(score_run)(float *scores, const float *features, size_t stride, int count,
                        const struct backdrop *backdrop, const float *first, const float *slope)
{
    int channels = backdrop->image.channels;
    if (channels == 1)
        score(scores, features, stride, count, backdrop, first, slope, 1);
    else if (channels == 3)
        score(scores, features, stride, count, backdrop, first, slope, 3);
    else
        score(scores, features, stride, count, backdrop, first, slope, channels);
}

void PER_ISA(mask_gray_bytes)(uint8_t *out, const uint8_t *in, int count,
                              const struct backdrop *backdrop, const float *first,
                              const float *slope, bool inverse)
{
    struct sample_divisor by = sample_divisor_of(backdrop->image.source->info.maxval);
    float bright = backdrop->tone != OBJECTS_DARK, dark = backdrop->tone != OBJECTS_BRIGHT;
    float level = first[0], rise = slope[0], gain = -dark * first[1], gain_rise = -dark * slope[1];
    float strong = backdrop->threshold,
          weak = backdrop->weak_threshold ? backdrop->weak_threshold : INFINITY;
    vint flip = (vint){ 0 } - (int32_t)inverse;
    vfloat place = vto_float(LANE_INDEX);
    for (int x = 0; x < count; x += 4 * LANES) {
        vfloat marks[4];
        prefetch_next_page(in + x);
        UNROLLED_FOR (int k = 0; k < 4; k++) {
            vfloat difference = vdivide_samples(vto_float(vload_u8(in + x + k * LANES)), by) -
                                (level + rise * place);
            vfloat score = vmax(bright * difference, (gain + gain_rise * place) * difference);
            marks[k] = vmax((vfloat)(((score > strong) ^ flip) & (vint)vsplat(UINT8_MAX)),
                            (vfloat)((score > weak) & (vint)vsplat(WEAK)));
            place += LANES;
        }
        vstore_u8_up_to(out + x, marks, count - x);
    }
}

void PER_ISA(mask_above)(uint8_t *out, const float *values, int count, float level, bool inverse)
{
    for (int x = 0; x < count; x += 4 * LANES) {
        vfloat marks[4];
        UNROLLED_FOR (int k = 0; k < 4; k++) {
            vfloat value = vload(values + x + k * LANES);
            marks[k] = (vfloat)((inverse ? value <= level : value > level) & (vint)vsplat(255));
        }
        vstore_u8_up_to(out + x, marks, count - x);
    }
}
