/* Private to convolve.c. Each route treats channels alike and cannot skip NaN. */
#pragma once

#include "base/isa.h"
#include "filter/convolve.h"
#include "math/strip_fft.h"

/* The rows that a kernel reaches, up or down. */
static inline int weights_margin(const struct weights *weights)
{
    return MAX(weights->origin_y, weights->height - 1 - weights->origin_y);
}

/* Costs are for one sample, in units of a direct multiply and add. */
double direct_cost(const struct image_info *info, const struct weights *weights, int depth);
double fourier_cost(const struct image_info *info, const struct weights *weights);

/* Only this route adds the offset. */
struct source *correlate_directly(struct source *in, const struct correlation *correlation,
                                  int depth);
struct source *correlate_by_fourier(struct source *in, const struct correlation *correlation,
                                    int depth);

/* An input, from the kernel's top left, and its weights for two output rows. */
struct tap {
    int x, y;
    float weights[2];
};

enum { MAX_WHOLE_TAPS = 128 };

struct direct_plan {
    struct correlation correlation;
    struct tap *taps;
    int tap_count;
    float gain, bias; /* a stored output is gain * sum + bias */
};

ISA_DECLARE(band_fn, correlate_floats_band);
/* From bytes to bytes. Weights are whole and sorted, sums fit 16 bits, and taps serve one row. */
ISA_DECLARE(band_fn, correlate_bytes_band);

/* Pixels of complex samples, with both sides a multiple of 8. */
struct grid_transform {
    const struct strip_fft *across, *down;
    size_t channels;
    size_t stride; /* in floats; not a power of two, at which columns would fight over the cache */
};

struct grid_kernels {
    /* Of one channel. A spectrum has an order of its own, and no padding. The grid is spoiled. */
    void (*transform)(float *spectrum, float *grid, const struct grid_transform *transform);
    /* Multiplies each channel's spectrum by this one. `line` holds a strip for each sample of a
     * row. */
    void (*filter)(float *grid, const float *spectrum, float *line,
                   const struct grid_transform *transform);
};
ISA_DECLARE(const struct grid_kernels, grid_kernels);
