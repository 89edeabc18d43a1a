/* Private to fitting: what differs from one kind of model to the next. Points are in units that
 * keep them near 1, and for the essential model are rays with z = 1. */
#pragma once

#include "base/isa.h"
#include "feature/fit.h"

enum { MAX_SAMPLE = 7, MAX_SOLUTIONS = MAX_ESSENTIAL_SOLUTIONS, MAX_MODEL_PARAMETERS = 9 };

struct model {
    enum model_kind kind;
    double m[3][3];
    struct pose pose;
};

static inline bool is_epipolar(enum model_kind kind)
{
    return kind == MODEL_FUNDAMENTAL || kind == MODEL_ESSENTIAL;
}

/* The models that fit one sample exactly. Returns how many. */
int solve_sample(struct model *solutions, enum model_kind kind, const struct point_pair *sample);

int model_parameter_count(enum model_kind kind);

/* A model of the same kind nearby; a step of zeros leaves it. */
struct model model_moved(const struct model *model, const double *step);

/* One for each pair if the model is epipolar, or else two. */
typedef void residuals_fn(double *out, const struct model *model, const struct point_pair *pairs,
                          size_t count);
ISA_DECLARE(residuals_fn, model_residuals);

/* Squared, and infinite for a pair that would lie behind a camera or beyond the horizon. */
typedef void errors_fn(double *out, const struct model *model, const struct point_pair *pairs,
                       size_t count, double threshold);
ISA_DECLARE(errors_fn, model_errors);

/* Sums (1 - error / threshold^2)^3 over the inliers, and adds their number to `inliers`.
 * `errors` is padded with infinity to a multiple of 4. */
typedef double score_fn(const double *errors, size_t count, double threshold, size_t *inliers);
ISA_DECLARE(score_fn, score_errors);
