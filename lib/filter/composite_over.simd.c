/* The commonest job, one picture of RGB bytes over another, in a single pass. */
#include "base/prefetch.h"
#include "base/simd_pixels.h"
#include "color/srgb_bytes.h"
#include "filter/composite_bands.h"

typedef uint32_t vunsigned __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE vfloat channel_of(vint pixels, int channel)
{
    return vto_float(pixels >> 8 * channel & UINT8_MAX);
}

ALWAYS_INLINE vint mix_pixels(vint front, vint back, vfloat alpha, bool in_light)
{
    vunsigned mixed = { 0 };
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        vfloat over = channel_of(front, c), under = channel_of(back, c);
        if (in_light) {
            over = vlight_of_level(over * (1 / 255.0F));
            under = vlight_of_level(under * (1 / 255.0F));
        }
        vfloat value = under + alpha * (over - under);
        vfloat rounded = (in_light ? vcode_of_light(value, 255) : value) + 0x1p23F;
        mixed |= ((vunsigned)rounded & UINT8_MAX) << 8 * c;
    }
    return (vint)mixed;
}

ALWAYS_INLINE void lay_over(const struct byte_overlay *run, bool has_alpha, bool in_light)
{
    const uint8_t *front = run->front, *back = run->back;
    const float *cover = run->cover;
    uint8_t *out = run->out;
    for (size_t i = 0, count = run->count; i < count; i += LANES) {
        prefetch_next_page(back + 3 * i);
        vint over, under = vload_rgb_bytes(back + 3 * i);
        vfloat alpha = vload(cover + i);
        if (has_alpha) {
            memcpy(&over, front + 4 * i, sizeof over);
            alpha *= channel_of(over, 3) * (1 / 255.0F);
        } else {
            over = vload_rgb_bytes(front + 3 * i);
        }
        bool shows = vmask_bits(alpha > 0), blends = shows && vmask_bits(alpha < 1);
        vint packed = vpack_rgb_bytes(blends  ? mix_pixels(over, under, alpha, in_light)
                                      : shows ? over
                                              : under);
        if (i + 2 * LANES <= count)
            memcpy(out + 3 * i, &packed, sizeof packed);
        else
            memcpy(out + 3 * i, &(vint[1]){ packed }, 3 * MIN(count - i, (size_t)LANES));
    }
}

void PER_ISA(composite_bytes_over)(const struct byte_overlay *run)
{
    if (run->in_light)
        run->has_alpha ? lay_over(run, true, true) : lay_over(run, false, true);
    else
        run->has_alpha ? lay_over(run, true, false) : lay_over(run, false, false);
}
