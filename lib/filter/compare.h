/* Scoring a result against the truth. Samples that the truth does not know are left out. */
#pragma once

#include "image/source.h"

struct comparison {
    double psnr, snr; /* decibels */
    double ssim, rmse, max_error;
    double epe, aae; /* flow only: mean endpoint error in pixels, mean angular error in degrees */
    int64_t compared, missing; /* samples (for flow, vectors) that the result has, and lacks */
};

#define PEAK_TRUTH_RANGE 0.0

/* The images must be one size. Grey is compared with RGB as RGB, and missing alpha is opaque.
 * `peak` is full scale for PSNR and SSIM, in levels. */
struct comparison compare_images(struct source *truth, struct source *result, double peak);
struct comparison compare_flow(struct source *truth, struct source *result);
