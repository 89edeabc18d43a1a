#include "image/channels.h"
#include "base/prefetch.h"
#include "base/simd_pixels.h"
#include "image/vector_rows.h"

static bool has_pixel_lanes(int channels, enum sample_type type)
{
    return type == SAMPLE_U8 && (channels == 3 || channels == 4);
}

ALWAYS_INLINE void split_lanes(float *out, size_t stride, const uint8_t *pixels, size_t count,
                               struct sample_divisor by, size_t channels)
{
    for (size_t i = 0; i < count; i += LANES) {
        vint lanes;
        prefetch_next_page(pixels + channels * i);
        if (channels == 3)
            lanes = vload_rgb_bytes(pixels + 3 * i);
        else
            memcpy(&lanes, pixels + 4 * i, sizeof lanes);
        UNROLLED_FOR (size_t c = 0; c < channels; c++)
            vstore(out + c * stride + i,
                   vdivide_samples(vto_float(lanes >> 8 * c & UINT8_MAX), by));
    }
}

ALWAYS_INLINE void pick_channels(float *restrict out, size_t stride, const void *pixels,
                                 size_t count, size_t channels, enum sample_type type)
{
    for (size_t c = 0; c < channels; c++)
        for (size_t i = 0; i < count; i++)
            out[c * stride + i] = sample_at(pixels, i * channels + c, type);
}

ALWAYS_INLINE void split_samples(float *out, size_t stride, const void *pixels, size_t count,
                                 size_t channels, struct sample_divisor by, enum sample_type type)
{
    if (channels == 1) {
        for (size_t i = 0; i < count; i += LANES) {
            vfloat v = vload_samples(pixels, i, type);
            vstore(out + i, type == SAMPLE_FLOAT ? v : vdivide_samples(v, by));
        }
        return;
    }
    if (channels == 2)
        pick_channels(out, stride, pixels, count, 2, type);
    else if (channels == 3)
        pick_channels(out, stride, pixels, count, 3, type);
    else if (channels == 4)
        pick_channels(out, stride, pixels, count, 4, type);
    else
        pick_channels(out, stride, pixels, count, channels, type);
    for (size_t c = 0; c < channels; c++, out += stride) {
        for (size_t i = count; i % LANES; i++)
            out[i] = 0;
        for (size_t i = 0; type != SAMPLE_FLOAT && i < count; i += LANES)
            vstore(out + i, vdivide_samples(vload(out + i), by));
    }
}

static void split(float *out, size_t stride, const void *pixels, size_t count, int channels,
                  enum sample_type type, int divisor)
{
    struct sample_divisor by = sample_divisor_of(divisor);
    if (!has_pixel_lanes(channels, type))
        FOR_SAMPLE_TYPE(type, split_samples, out, stride, pixels, count, channels, by);
    else if (channels == 3)
        split_lanes(out, stride, pixels, count, by, 3);
    else
        split_lanes(out, stride, pixels, count, by, 4);
}

/* Stores whole vectors of pixels, and returns how many pixels that is. */
ALWAYS_INLINE size_t join_lanes(uint8_t *pixels, const float *const *in, size_t count, float scale,
                                float maxval, size_t channels)
{
    const float *from[4] = { in[0], in[1], in[2], in[channels - 1] };
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        typedef uint32_t vunsigned __attribute__((vector_size(VECTOR_BYTES)));
        vunsigned lanes = { 0 };
        UNROLLED_FOR (size_t c = 0; c < channels; c++) {
            vfloat rounded = vclamp(vload(from[c] + i) * scale, 0, maxval) + 0x1p23F;
            lanes |= (c ? (vunsigned)rounded : (vunsigned)rounded & UINT8_MAX) << 8 * c;
        }
        if (channels == 4) {
            memcpy(pixels + 4 * i, &lanes, sizeof lanes);
            continue;
        }
        vint packed = vpack_rgb_bytes((vint)lanes);
        if (i + 2 * LANES <= count)
            memcpy(pixels + 3 * i, &packed, sizeof packed);
        else
            memcpy(pixels + 3 * i, &(vint[1]){ packed }, 3 * LANES);
    }
    return i;
}

ALWAYS_INLINE void interleave(float *restrict out, const float *const *in, size_t first,
                              size_t count, size_t channels)
{
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < channels; c++)
            out[i * channels + c] = in[c][first + i];
}

static void join(void *pixels, const float *const *in, size_t count, int channels,
                 enum sample_type type, int scale, int maxval)
{
    const struct sample_kernels *kernels = &PER_ISA(sample_kernels);
    if (channels == 1) {
        kernels->from_floats(pixels, in[0], count, type, (float)scale, maxval);
        return;
    }
    size_t done = 0;
    if (has_pixel_lanes(channels, type))
        done = channels == 3 ? join_lanes(pixels, in, count, (float)scale, (float)maxval, 3)
                             : join_lanes(pixels, in, count, (float)scale, (float)maxval, 4);
    bool is_direct = type == SAMPLE_FLOAT && scale == 1;
    for (size_t length; done < count; done += length) {
        float buffer[MAX_CHANNELS], *batch = is_direct ? pixels : buffer;
        length = is_direct ? count : MIN(count - done, (size_t)(MAX_CHANNELS / channels));
        if (channels == 2)
            interleave(batch, in, done, length, 2);
        else if (channels == 3)
            interleave(batch, in, done, length, 3);
        else if (channels == 4)
            interleave(batch, in, done, length, 4);
        else
            interleave(batch, in, done, length, channels);
        if (!is_direct)
            kernels->from_floats((uint8_t *)pixels + done * channels * sample_bytes(type), batch,
                                 length * channels, type, (float)scale, maxval);
    }
}

const struct channel_kernels PER_ISA(channel_kernels) = { split, join };
