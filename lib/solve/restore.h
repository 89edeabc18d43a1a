/* Removing noise and filling holes. Both work on stored values and refuse label maps. */
#pragma once

#include "image/source.h"
#include "solve/solver.h"

enum restoration { RESTORE_SPARSE, RESTORE_TV, RESTORE_TIKHONOV };
enum noise_kind { NOISE_ADDITIVE, NOISE_PROPORTIONAL, NOISE_OUTLIERS };

/* Whatever is zero in a solver here gets a value that suits the energy. */
struct denoising {
    enum restoration method;
    enum noise_kind noise;
    double sigma, weight; /* NaN to estimate them */
    struct solver solver;
};

/* Alpha and unknown values are kept, and take no part. */
struct source *denoise(struct source *in, const struct denoising *settings, int depth);

/* The deviation that denoise() would estimate. */
double denoise_sigma(struct source *in, const struct denoising *settings);

/* Fills the unknown values of `in`, and the pixels that are set in `mask` unless that is NULL. */
struct source *inpaint(struct source *in, struct source *mask, enum restoration method,
                       const struct solver *solver);
