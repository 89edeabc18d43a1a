/* A model of how points in one picture relate to their matches in another, fitted robustly,
 * refined, and judged. Any thread may call this. */
#pragma once

#include "geometry/camera.h"
#include "geometry/essential.h"

enum model_kind {
    MODEL_HOMOGRAPHY,
    MODEL_TRANSLATION,
    MODEL_SIMILARITY,
    MODEL_AFFINE,
    MODEL_FUNDAMENTAL,
    MODEL_ESSENTIAL
};
extern const char *const model_names[];

struct point_pair {
    double x1, y1, x2, y2;
};

struct fit_settings {
    enum model_kind kind;
    double threshold; /* in pixels; 0 is 3 for a map and 1.5 for an epipolar model */
    int min_inliers;  /* if above 0, this many suffice, instead of more than chance would give */
    int max_samples;  /* 0 suits the model */
    uint64_t seed;
    const struct camera *cameras[2]; /* for the essential model; only K and dist are used */
    const double *shunned; /* for the same: if not NULL, poses with about this t are passed over */
};

enum verdict {
    FIT_GOOD,
    FIT_TOO_FEW,   /* matches, for one sample */
    FIT_CHANCE,    /* unrelated points would agree as well */
    FIT_COLLINEAR, /* or all in one place */
    FIT_PLANAR     /* one homography explains them, and so do many epipolar models */
};

struct fit {
    enum verdict verdict;
    /* A map takes (x1, y1, 1) to (x2, y2, 1) times a positive factor. Otherwise p2' M p1 = 0, for
     * pixels or, if essential, for rays. */
    double matrix[3][3];
    struct pose pose; /* if essential */
    size_t inliers;
    double rms; /* of the inliers, in pixels: distance in the second picture, or Sampson's */
};

/* Pairs that come best first are found sooner. `is_inlier`, unless NULL, gets a flag for each. */
struct fit fit_model(const struct point_pair *pairs, size_t count,
                     const struct fit_settings *settings, bool *is_inlier);

/* How many pairs fix the model. */
int model_sample_size(enum model_kind kind);
