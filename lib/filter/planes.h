/* A whole image's transform along both axes, as real numbers, one plane for each channel.
 *
 * Cosines suit an image that is mirrored at its border, and Hartley's cos + sin one that repeats.
 * Both come from one complex FFT for each two lines. Stages pass the planes on, not rows. */
#pragma once

#include "base/isa.h"
#include "filter/fourier.h"
#include "math/strip_chirp.h"

/* The FFT's value k, times the first complex number, plus its value -k times the second, is the
 * real transform's value k. The inverse mixes in the same way before its FFT. */
struct line_transform {
    int length;
    const struct strip_fft *quick;
    const struct fft *fft;           /* for other lengths with small factors */
    const struct strip_chirp *chirp; /* for the rest */
    const int *places;               /* of the samples, in the FFT's order */
    const float (*mixes)[4];
};

struct planes {
    struct image_info info;
    float *values;
    size_t stride, size; /* of a row and a plane, padded with zeros to whole strips */
    struct line_transform forward[2], inverse[2]; /* along x and y */
    const float *stand_ins;                       /* for each channel's unknowns, or NULL */
    const struct frequency_filter *filter;
    float *peaks; /* the largest size in each strip of columns */
};

static inline float *plane_row(const struct planes *planes, int channel, int y)
{
    return planes->values + channel * planes->size + y * planes->stride;
}

/* Hartley's transform of the levels, times `gain` along each axis. The state is a struct planes. */
struct source *planes_hartley(struct source *in, const double gain[2], const float *stand_ins);

/* A stage that reads finished planes. */
struct source *planes_reader(struct source *planes, struct image_info info, band_fn *run,
                             void *state);

struct plane_kernels {
    band_fn *rows_forward, *columns, *rows_inverse;
    band_fn *spectrum;   /* its state is an enum spectrum_part */
    band_fn *from_polar; /* its inputs are magnitudes and phases */
};
ISA_DECLARE(const struct plane_kernels, plane_kernels);

/* Samples `step` apart, to or from adjacent ones. */
ALWAYS_INLINE void copy_spaced(float *restrict out, size_t out_step, const float *restrict in,
                               size_t in_step, size_t count)
{
    if (out_step == 1 && in_step == 1)
        memcpy(out, in, count * sizeof *out);
    else
        for (size_t i = 0; i < count; i++)
            out[i * out_step] = in[i * in_step];
}
