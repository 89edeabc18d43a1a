#include "trace/denoise.h"

#include "math/vector3_simd.h"

#define BRIGHTNESS_DEVIATIONS 3.5F
#define NORMAL_SHARPNESS 48.0F
#define MIXTURE_LENIENCE 60.0F
#define FAR_APART 12.0F
#define ALBEDO_SHARPNESS 12.0F

ALWAYS_INLINE struct v3 load_three(float *const *planes, ptrdiff_t at)
{
    return (struct v3){ vload(planes[0] + at), vload(planes[1] + at), vload(planes[2] + at) };
}

ALWAYS_INLINE vfloat square_distance(struct v3 a, struct v3 b)
{
    return v3_dot(v3_sub(a, b), v3_sub(a, b));
}

static vfloat smoothed_variance(const struct denoise_pass *pass, ptrdiff_t at)
{
    vfloat sum = { 0 };
    for (int dy = -1; dy <= 1; dy++) {
        const float *row = pass->from[NOISY_VARIANCE] + at + dy * pass->stride;
        sum += (vload(row - 1) + 2 * vload(row) + vload(row + 1)) * (dy ? 1 / 16.0F : 1 / 8.0F);
    }
    return sum;
}

static void filter_pixels(const struct denoise_pass *pass, ptrdiff_t at, int y)
{
    static const float spline[5] = { 1 / 6.0F, 2 / 3.0F, 1, 2 / 3.0F, 1 / 6.0F };
    float *const *guides = pass->guides;
    struct v3 own = load_three(pass->from, at), albedo = load_three(guides + GUIDE_ALBEDO, at);
    struct v3 normal = load_three(guides + GUIDE_NORMAL, at), sum = { 0 };
    vfloat distance = vload(guides[GUIDE_DISTANCE] + at), total = vsplat(1e-18F), variance = { 0 };
    vfloat own_variance = smoothed_variance(pass, at), mixture = vload(guides[GUIDE_MIXTURE] + at);
    vfloat per_distance = 1 / (vload(guides[GUIDE_SLOPE] + at) * (4.0F * (float)pass->step) +
                               2e-3F * distance + 1e-30F);
    for (int dy = -2; dy <= 2; dy++) {
        if ((unsigned)(y + dy * pass->step) >= (unsigned)pass->height)
            continue;
        for (int dx = -2; dx <= 2; dx++) {
            ptrdiff_t tap = at + (dy * pass->stride + dx) * pass->step;
            struct v3 light = load_three(pass->from, tap);
            vfloat tap_variance = vload(pass->from[NOISY_VARIANCE] + tap);
            /* Both variances count, so that a bright stray gives what its neighbours take. */
            vfloat unlike = square_distance(light, own) /
                            ((own_variance + tap_variance) *
                                 (3 * BRIGHTNESS_DEVIATIONS * BRIGHTNESS_DEVIATIONS / 2) +
                             1e-30F);
            vfloat apart =
                NORMAL_SHARPNESS * square_distance(load_three(guides + GUIDE_NORMAL, tap), normal) +
                ALBEDO_SHARPNESS * square_distance(load_three(guides + GUIDE_ALBEDO, tap), albedo) +
                vmin(vabs(vload(guides[GUIDE_DISTANCE] + tap) - distance) * per_distance,
                     vsplat(FAR_APART));
            unlike +=
                apart / (1 + MIXTURE_LENIENCE * (mixture + vload(guides[GUIDE_MIXTURE] + tap)));
            vfloat weight = vexp2_rough(vmax(-unlike, vsplat(-40))) *
                            vload(guides[GUIDE_PRESENT] + tap) * (spline[dy + 2] * spline[dx + 2]);
            weight = vselect(unlike < 30, weight, vsplat(0));
            sum = v3_add_scaled(sum, light, weight);
            variance += weight * weight * tap_variance;
            total += weight;
        }
    }
    vfloat share = vload(guides[GUIDE_PRESENT] + at) / total;
    vstore(pass->to[0] + at, sum.x * share);
    vstore(pass->to[1] + at, sum.y * share);
    vstore(pass->to[2] + at, sum.z * share);
    vstore(pass->to[NOISY_VARIANCE] + at, variance * share * share);
}

void PER_ISA(denoise_row)(void *context, int y)
{
    const struct denoise_pass *pass = context;
    for (int x = 0; x < pass->width; x += LANES)
        filter_pixels(pass, y * pass->stride + x, y);
}
