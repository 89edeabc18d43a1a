/* How far pairs lie from a model: the inner loops of every robust fit. */
#include "feature/fit_models.h"
#include "math/matrix3.h"

/* Sampson's distance is the returned value over the root of `slope`. */
ALWAYS_INLINE double epipolar_miss(const double m[3][3], const struct point_pair *p, double *slope)
{
    double line[3];
    apply3x3(line, m, (double[]){ p->x1, p->y1, 1 });
    double back_x = m[0][0] * p->x2 + m[1][0] * p->y2 + m[2][0];
    double back_y = m[0][1] * p->x2 + m[1][1] * p->y2 + m[2][1];
    *slope = line[0] * line[0] + line[1] * line[1] + back_x * back_x + back_y * back_y + 1e-300;
    return line[0] * p->x2 + line[1] * p->y2 + line[2];
}

/* Returns whether the point is on the near side of the horizon. */
ALWAYS_INLINE bool transfer_miss(const double m[3][3], const struct point_pair *p, double miss[2])
{
    double moved[3];
    apply3x3(moved, m, (double[]){ p->x1, p->y1, 1 });
    double inverse = 1 / moved[2];
    miss[0] = moved[0] * inverse - p->x2;
    miss[1] = moved[1] * inverse - p->y2;
    return moved[2] > 0;
}

void PER_ISA(model_residuals)(double *restrict out, const struct model *model,
                              const struct point_pair *pairs, size_t count)
{
    if (!is_epipolar(model->kind)) {
        for (size_t i = 0; i < count; i++)
            transfer_miss(model->m, &pairs[i], out + 2 * i);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double slope, miss = epipolar_miss(model->m, &pairs[i], &slope);
        out[i] = miss / sqrt(slope);
    }
}

void PER_ISA(model_errors)(double *restrict out, const struct model *model,
                           const struct point_pair *pairs, size_t count, double threshold)
{
    if (!is_epipolar(model->kind)) {
        for (size_t i = 0; i < count; i++) {
            double miss[2];
            bool near_side = transfer_miss(model->m, &pairs[i], miss);
            double square = miss[0] * miss[0] + miss[1] * miss[1];
            out[i] = near_side ? square : INFINITY;
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double slope, miss = epipolar_miss(model->m, &pairs[i], &slope);
        out[i] = miss * miss / slope;
    }
    for (size_t i = 0; model->kind == MODEL_ESSENTIAL && i < count; i++)
        if (out[i] < threshold * threshold &&
            !pose_sees(&model->pose, (double[]){ pairs[i].x1, pairs[i].y1, 1 },
                       (double[]){ pairs[i].x2, pairs[i].y2, 1 }, 2 * threshold))
            out[i] = INFINITY;
}

double PER_ISA(score_errors)(const double *errors, size_t count, double threshold, size_t *inliers)
{
    enum { SUMS = 4 }; /* independent, so that they fill a vector */
    double sums[SUMS] = { 0 }, hits[SUMS] = { 0 }, per_limit = 1 / (threshold * threshold);
    for (size_t i = 0; i < count; i += SUMS) {
        for (size_t k = 0; k < SUMS; k++) {
            double slack = 1 - errors[i + k] * per_limit;
            slack = slack > 0 ? slack : 0;
            hits[k] += slack > 0 ? 1 : 0;
            sums[k] += slack * slack * slack;
        }
    }
    *inliers += (size_t)(hits[0] + hits[1] + hits[2] + hits[3]);
    return sums[0] + sums[1] + sums[2] + sums[3];
}
