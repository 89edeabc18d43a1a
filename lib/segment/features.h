/* What segmentation looks at: a few numbers for each pixel, in units that put black and white, or
 * the two ends of the data's range, about 1 apart. All lasts until the frame ends. */
#pragma once

#include "base/isa.h"
#include "image/samples.h"
#include "segment/label_map.h"

#include <math.h>

enum feature_kind {
    FEATURES_AUTO, /* Lab for colour pictures, and otherwise the values */
    FEATURES_GRAY,
    FEATURES_LAB,
    FEATURES_TEXTURE, /* Gabor energies, and smoothed colour */
    FEATURES_VALUES   /* the channels as they are */
};
enum { MAX_FEATURES = 32 };

/* A feature is (level - offset) * scale. */
struct feature_image {
    struct source *source;
    int channels;
    float scale, offset[MAX_FEATURES];
    float per_unit; /* features for each unit that the user gives a distance in */
};

/* After a Gaussian blur of `sigma`. */
struct feature_image feature_image_of(struct source *picture, enum feature_kind kind, double sigma);

/* Channel c goes to out + c * stride, to the end of a vector; alpha needs room too. A clear or
 * unknown pixel has NaN in some channel. */
void feature_row(float *out, size_t stride, const struct feature_image *image, int x, int y,
                 int count);

/* One pixel. False if it is clear or unknown. */
static inline bool feature_pixel(float *out, const struct feature_image *image, int x, int y)
{
    const struct image_info *info = &image->source->info;
    const uint8_t *row = image->source->row[y];
    size_t first = (size_t)x * info->channels;
    float sum = 0;
    for (int c = 0; c < image->channels; c++) {
        float level = sample_at(row, first + c, info->type) / (float)info->maxval;
        sum += out[c] = (level - image->offset[c]) * image->scale;
    }
    return !isnan(sum) && (!info->alpha || sample_at(row, first + image->channels, info->type) > 0);
}

/* The same held whole, where clear and unknown pixels copy a near neighbour. */
struct features {
    int width, height, channels;
    float *plane[MAX_FEATURES];
    float per_unit;
};
struct features features_load(const struct feature_image *image);

/* Gives a dim or hazy picture a usual contrast, while the median difference between near pixels
 * stays within `most_grain`. */
void features_stretch(struct features *features, float most_grain);

/* Means of 2x2 pixels. */
struct features features_halved(const struct features *features);

/* The size of the gradient, such that a step of 1 that was blurred by `sigma` gives about 1. */
float *feature_edges(const struct features *features, double sigma);

/* Near 0 on edges and near 1 elsewhere, and a half at the strength `knee`, which NaN leaves to
 * the picture. With `crests`, only the middle of an edge counts fully. */
float *edge_stopping(const struct features *features, double sigma, double knee, bool crests);

/* Labels, with 0 where the picture is clear or unknown. */
struct source *without_hidden(struct source *labels, struct source *picture);

static inline bool may_hide_pixels(const struct image_info *info)
{
    return info->alpha || info->type == SAMPLE_FLOAT;
}

/* One pixel from each of `count` equal runs of an image. */
size_t spread_pixel(size_t pixels, size_t count, size_t index);

typedef void gradient_row_fn(float *out, const struct features *features, int y, float scale);
ISA_DECLARE(gradient_row_fn, gradient_row);

/* out = the squared distance between the pixels from `first` on and those `step` further. */
typedef void step_squares_fn(float *out, const struct features *features, size_t first, int step,
                             int count);
ISA_DECLARE(step_squares_fn, step_squares);

/* values = (values - offset) * scale, into `out`. Returns whether any is NaN. */
typedef bool rescale_run_fn(float *out, const float *values, int count, float offset, float scale);
ISA_DECLARE(rescale_run_fn, rescale_run);
