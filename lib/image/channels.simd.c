#include "image/channels.h"
#include "image/vector_rows.h"

/* Baseline x86 would shuffle bytes one at a time. */
#if (VECTOR_BYTES > 16 || !defined(X86)) && (defined(__clang__) || __GNUC__ >= 12)
enum { SHUFFLES_BYTES = true };
#define SHUFFLE_BYTES(v, order) __builtin_shufflevector((vu8)(v), (vu8)(v), EACH_QUAD(order, 0))
#else
enum { SHUFFLES_BYTES = false };
#define SHUFFLE_BYTES(v, order) (v)
#endif

/* Within each 16 bytes, between four packed RGB pixels and one for each lane. */
#define RGB_TO_LANES(quad, unused)                                              \
    QUAD_INDICES(4 * (quad), 0, 1, 2, 2), QUAD_INDICES(4 * (quad), 3, 4, 5, 5), \
        QUAD_INDICES(4 * (quad), 6, 7, 8, 8), QUAD_INDICES(4 * (quad), 9, 10, 11, 11)
#define LANES_TO_RGB(quad, unused)                                              \
    QUAD_INDICES(4 * (quad), 0, 1, 2, 4), QUAD_INDICES(4 * (quad), 5, 6, 8, 9), \
        QUAD_INDICES(4 * (quad), 10, 12, 13, 14), QUAD_INDICES(4 * (quad), 0, 0, 0, 0)

/* Moves groups of 12 bytes apart or together; a vector of 16 bytes has only one. */
ALWAYS_INLINE vint permuted(vint v, vint order)
{
#if VECTOR_BYTES == 64
    return (vint)_mm512_permutexvar_epi32((__m512i)order, (__m512i)v);
#elif VECTOR_BYTES == 32
    return (vint)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)order);
#else
    (void)order;
    return v;
#endif
}

struct divisor {
    float value, inverse, inverse_rest;
};

/* With a fused multiply-add, the inverse in two parts rounds as a division does. */
ALWAYS_INLINE vfloat divided(vfloat v, struct divisor by)
{
#if VECTOR_BYTES > 16
    return X86(fmadd_ps)(v, vsplat(by.inverse), v * by.inverse_rest);
#else
    return v / by.value;
#endif
}

static bool has_pixel_lanes(int channels, enum sample_type type)
{
    return type == SAMPLE_U8 && (channels == 4 || (channels == 3 && SHUFFLES_BYTES));
}

ALWAYS_INLINE void split_lanes(float *out, size_t stride, const uint8_t *pixels, size_t count,
                               struct divisor by, size_t channels)
{
    for (size_t i = 0; i < count; i += LANES) {
        vint lanes;
        memcpy(&lanes, pixels + i * channels, sizeof lanes);
        if (channels == 3) {
            vint packed = LANE_INDEX - LANE_INDEX / 4;
            lanes = (vint)SHUFFLE_BYTES(permuted(lanes, packed), RGB_TO_LANES);
        }
        UNROLLED_FOR (size_t c = 0; c < channels; c++)
            vstore(out + c * stride + i, divided(vto_float(lanes >> 8 * c & UINT8_MAX), by));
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
                                 size_t channels, struct divisor by, enum sample_type type)
{
    if (channels == 1) {
        for (size_t i = 0; i < count; i += LANES) {
            vfloat v = vload_samples(pixels, i, type);
            vstore(out + i, type == SAMPLE_FLOAT ? v : divided(v, by));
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
            vstore(out + i, divided(vload(out + i), by));
    }
}

static void split(float *out, size_t stride, const void *pixels, size_t count, int channels,
                  enum sample_type type, int divisor)
{
    float inverse = (float)(1.0 / divisor);
    struct divisor by = { (float)divisor, inverse, (float)(1.0 / divisor - inverse) };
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
        vint packed =
            permuted((vint)SHUFFLE_BYTES(lanes, LANES_TO_RGB), LANE_INDEX + LANE_INDEX / 3);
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
    for (size_t length; done < count; done += length) {
        float batch[MAX_CHANNELS];
        length = MIN(count - done, (size_t)(MAX_CHANNELS / channels));
        if (channels == 2)
            interleave(batch, in, done, length, 2);
        else if (channels == 3)
            interleave(batch, in, done, length, 3);
        else if (channels == 4)
            interleave(batch, in, done, length, 4);
        else
            interleave(batch, in, done, length, channels);
        kernels->from_floats((uint8_t *)pixels + done * channels * sample_bytes(type), batch,
                             length * channels, type, (float)scale, maxval);
    }
}

const struct channel_kernels PER_ISA(channel_kernels) = { split, join };
