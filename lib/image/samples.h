/* Runs of samples between their stored type and floats. Stores never overrun their count. */
#pragma once

#include "base/isa.h"
#include "image/image.h"

struct sample_kernels {
    /* out = in * scale */
    void (*to_floats)(float *out, const void *in, size_t count, enum sample_type type, float scale);
    /* out = in * scale; integers are rounded and held to [0, maxval], with NaN as 0 */
    void (*from_floats)(void *out, const float *in, size_t count, enum sample_type type,
                        float scale, int maxval);
    /* out = table[in], for integer samples */
    void (*look_up)(float *out, const void *in, size_t count, enum sample_type type,
                    const float *table);
    /* The luma of `count` pixels times scale. Alpha is ignored; other than RGB, channels average.
     */
    void (*to_gray)(float *out, const void *in, size_t count, const struct image_info *info,
                    float scale);
    /* Reverses the bytes of 16-bit or float samples. In place is allowed. */
    void (*swap_bytes)(void *out, const void *in, size_t count, enum sample_type type);
    /* The largest integer sample. */
    int (*largest)(const void *in, size_t count, enum sample_type type);
    /* Puts `marker` for every float that is NaN or larger in size than `limit`. In place too. */
    void (*mark_unknown)(float *out, const float *in, size_t count, float limit, float marker);
    /* How many floats lie outside [low, high], NaN included. */
    size_t (*count_outside)(const float *in, size_t count, float low, float high);
};

ISA_DECLARE(const struct sample_kernels, sample_kernels);

static inline const struct sample_kernels *samples(void)
{
    return ISA_PICK(sample_kernels);
}

/* Stored samples to levels from 0 to 1, and back. */
static inline void load_levels(float *out, const void *in, size_t count,
                               const struct image_info *info)
{
    samples()->to_floats(out, in, count, info->type, 1.0F / (float)info->maxval);
}

static inline void store_levels(void *out, const float *in, size_t count,
                                const struct image_info *info)
{
    samples()->from_floats(out, in, count, info->type, (float)info->maxval, info->maxval);
}

/* One sample as stored. With a constant type the choice costs nothing. */
ALWAYS_INLINE float sample_at(const void *row, size_t index, enum sample_type type)
{
    if (type == SAMPLE_U8)
        return ((const uint8_t *)row)[index];
    if (type == SAMPLE_U16)
        return ((const uint16_t *)row)[index];
    return ((const float *)row)[index];
}

/* Calls function(arguments..., type) with the type as a constant, to specialise inlined code. */
#define FOR_SAMPLE_TYPE(type, function, ...)                    \
    ((type) == SAMPLE_U8    ? function(__VA_ARGS__, SAMPLE_U8)  \
     : (type) == SAMPLE_U16 ? function(__VA_ARGS__, SAMPLE_U16) \
                            : function(__VA_ARGS__, SAMPLE_FLOAT))

/* Luma weights of Rec. 601, as Netpbm, JPEG and OpenCV use. */
#define LUMA_RED 0.299F
#define LUMA_GREEN 0.587F
#define LUMA_BLUE 0.114F
