/* Scoring a result against the truth. Samples that the truth does not know are left out. */
#pragma once

#include "image/source.h"

struct comparison {
    double psnr, snr; /* decibels */
    double ssim, rmse, max_error;
    double epe, aae; /* flow and disparity: mean error in pixels; flow: mean angle in degrees */
    double outliers; /* their share of the vectors that the truth knows, the missing included */
    int64_t compared, missing; /* samples (for flow, vectors) that the result has, and lacks */
};

#define PEAK_TRUTH_RANGE 0.0

/* The images must be one size. Grey is compared with RGB as RGB, and missing alpha is opaque.
 * `peak` is full scale for PSNR and SSIM, in levels. */
struct comparison compare_images(struct source *truth, struct source *result, double peak);

/* Of flow or of disparity. An outlier is off by over `pixels` and over `share` of the truth. */
struct comparison compare_motion(struct source *truth, struct source *result, double pixels,
                                 double share);

/* The first step of compare_images, for a caller that goes on to change the truth. */
struct source *in_terms_of(struct source *result, struct source *truth);

/* The image, as floats that are unknown where the mask is under half; or over half if `inverted`.
 */
struct source *known_within(struct source *image, struct source *mask, bool inverted);
