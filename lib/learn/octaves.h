/* A picture as 8-bit RGB with its halvings, from which any region is sampled at any size.
 * Places are in the picture's pixels, measured from its top-left corner. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum { MAX_OCTAVES = 21 };

struct octaves {
    int width, height; /* of the picture */
    int count;
    float first_step; /* picture pixels for each of level 0's */
    struct image level[MAX_OCTAVES];
};

/* Keeps no more detail than samples `finest_step` pixels apart need. Clear and unknown pixels are
 * mid grey, and deep samples that overrun 1, or stay far below it, are scaled to fit. */
struct octaves octaves_of(struct source *picture, float finest_step);
void octaves_free(struct octaves *octaves);

/* Sample (x, y) covers the cell that starts at (left + x * step_x, top + y * step_y).
 * A negative step_x mirrors. Past the border, the picture's edge is repeated. */
struct sample_grid {
    float left, top, step_x, step_y;
    int width, height;
};

struct row_sampler {
    const struct image *image;
    int width, first, span; /* the image's columns that are read */
    float top, step_y;
    int32_t *offsets;
    float *fractions, *blended;
};

struct row_sampler row_sampler_new(const struct octaves *octaves, const struct sample_grid *grid);
void row_sampler_free(struct row_sampler *sampler);

/* Levels of red, green and blue, `stride` apart, each to the end of a vector. */
typedef void sample_row_fn(float *out, size_t stride, const struct row_sampler *sampler, int y);
ISA_DECLARE(sample_row_fn, sample_octave_row);

/* The whole grid as interleaved levels, of luma or RGB. */
void octaves_sample(float *levels, int channels, const struct octaves *octaves,
                    const struct sample_grid *grid);

/* `width` pixels, each the mean of two from each row. */
typedef void halve_rgb_fn(uint8_t *out, const uint8_t *above, const uint8_t *below, int width);
ISA_DECLARE(halve_rgb_fn, halve_rgb_rows);
