#include "image/samples.h"
#include "base/prefetch.h"
#include "base/simd_pixels.h"

ALWAYS_INLINE void scale_samples(float *out, const void *in, size_t count, float scale,
                                 enum sample_type type)
{
    for (size_t i = 0; i < count; i++)
        out[i] = sample_at(in, i, type) * scale;
}

static void to_floats(float *out, const void *in, size_t count, enum sample_type type, float scale)
{
    FOR_SAMPLE_TYPE(type, scale_samples, out, in, count, scale);
}

ALWAYS_INLINE int32_t nearest_sample(float value, float maxval)
{
    value = value > 0 ? value : 0;
    return (int32_t)rintf(value < maxval ? value : maxval);
}

static void from_floats(void *out, const float *in, size_t count, enum sample_type type,
                        float scale, int maxval)
{
    enum { RUN = 4 * LANES };
    size_t i = 0;
    if (type == SAMPLE_FLOAT) {
        scale_samples(out, in, count, scale, SAMPLE_FLOAT);
    } else if (type == SAMPLE_U16) {
        for (; i < count; i++)
            ((uint16_t *)out)[i] = (uint16_t)nearest_sample(in[i] * scale, (float)maxval);
    } else {
        for (; i + RUN <= count; i += RUN) {
            vfloat v[4];
            UNROLLED_FOR (size_t k = 0; k < 4; k++)
                v[k] = vclamp(vload(in + i + k * LANES) * scale, 0, (float)maxval);
            vstore_u8x4((uint8_t *)out + i, v);
        }
        for (; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)nearest_sample(in[i] * scale, (float)maxval);
    }
}

static void look_up(float *restrict out, const void *in, size_t count, enum sample_type type,
                    const float *table)
{
    const uint8_t *bytes = in;
    const uint16_t *words = in;
    size_t first = 0;
    for (; type == SAMPLE_U8 && first + LANES <= count; first += LANES) {
        vfloat v;
        prefetch_next_page(bytes + first);
        UNROLLED_FOR (size_t lane = 0; lane < LANES; lane++)
            v[lane] = table[bytes[first + lane]];
        vstore(out + first, v);
    }
    if (type == SAMPLE_U8)
        for (size_t i = first; i < count; i++)
            out[i] = table[bytes[i]];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = table[words[i]];
}

ALWAYS_INLINE void weigh_rgb(float *restrict out, const void *in, size_t count, size_t step,
                             float scale, enum sample_type type)
{
    float red = LUMA_RED * scale, green = LUMA_GREEN * scale, blue = LUMA_BLUE * scale;
    size_t i = 0;
    for (; type == SAMPLE_U8 && step == 3 && i + LANES <= count; i += LANES) {
        prefetch_next_page((const uint8_t *)in + 3 * i);
        vint rgb = vload_rgb_bytes((const uint8_t *)in + 3 * i);
        vstore(out + i, red * vto_float(rgb & 255) + green * vto_float(rgb >> 8 & 255) +
                            blue * vto_float(rgb >> 16 & 255));
    }
    for (; i < count; i++)
        out[i] = red * sample_at(in, i * step, type) + green * sample_at(in, i * step + 1, type) +
                 blue * sample_at(in, i * step + 2, type);
}

ALWAYS_INLINE void gray_of(float *restrict out, const void *in, size_t count,
                           const struct image_info *info, float scale, enum sample_type type)
{
    size_t colors = color_channels(info), step = info->channels;
    if (step == 1) {
        scale_samples(out, in, count, scale, type);
    } else if (colors == 3 && step == 3) {
        weigh_rgb(out, in, count, 3, scale, type);
    } else if (colors == 3) {
        weigh_rgb(out, in, count, 4, scale, type);
    } else {
        for (size_t i = 0; i < count; i++) {
            float sum = 0;
            for (size_t c = 0; c < colors; c++)
                sum += sample_at(in, i * step + c, type);
            out[i] = sum * (scale / (float)colors);
        }
    }
}

static void to_gray(float *out, const void *in, size_t count, const struct image_info *info,
                    float scale)
{
    FOR_SAMPLE_TYPE(info->type, gray_of, out, in, count, info, scale);
}

static void swap_bytes(void *out, const void *in, size_t count, enum sample_type type)
{
    typedef uint32_t __attribute__((may_alias)) float_bits;
    if (type == SAMPLE_U16)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)out)[i] = __builtin_bswap16(((const uint16_t *)in)[i]);
    else
        for (size_t i = 0; i < count; i++)
            ((float_bits *)out)[i] = __builtin_bswap32(((const float_bits *)in)[i]);
}

static int largest(const void *in, size_t count, enum sample_type type)
{
    const uint8_t *bytes = in;
    const uint16_t *words = in;
    uint8_t top_byte = 0;
    uint16_t top_word = 0;
    if (type == SAMPLE_U8)
        for (size_t i = 0; i < count; i++)
            top_byte = MAX(top_byte, bytes[i]);
    else
        for (size_t i = 0; i < count; i++)
            top_word = MAX(top_word, words[i]);
    return MAX(top_byte, top_word);
}

static void mark_unknown(float *out, const float *in, size_t count, float limit, float marker)
{
    for (size_t i = 0; i < count; i++)
        out[i] = fabsf(in[i]) <= limit ? in[i] : marker;
}

static size_t count_outside(const float *in, size_t count, float low, float high)
{
    uint32_t inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += (in[i] >= low) & (in[i] <= high);
    return count - inside;
}

const struct sample_kernels PER_ISA(sample_kernels) = {
    .to_floats = to_floats,
    .from_floats = from_floats,
    .look_up = look_up,
    .to_gray = to_gray,
    .swap_bytes = swap_bytes,
    .largest = largest,
    .mark_unknown = mark_unknown,
    .count_outside = count_outside,
};
