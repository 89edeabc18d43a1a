/* A run of stored pixels, with any number of channels, to and from a float array for each. */
#pragma once

#include "base/isa.h"
#include "image/image.h"

struct channel_kernels {
    /* Channel c goes to out + c * stride, which is filled to the end of a vector. Each
     * value is the float nearest to sample / divisor, as a typed "128/255" is. */
    void (*split)(float *out, size_t stride, const void *pixels, size_t count, int channels,
                  enum sample_type type, int divisor);
    /* Stores exactly `count` pixels of in[c] * scale. Integers are rounded and held to
     * [0, maxval], with NaN as 0. */
    void (*join)(void *pixels, const float *const *in, size_t count, int channels,
                 enum sample_type type, int scale, int maxval);
};

ISA_DECLARE(const struct channel_kernels, channel_kernels);

static inline const struct channel_kernels *channel_runs(void)
{
    return ISA_PICK(channel_kernels);
}
