#include "segment/mixture.h"

#define LEAST_VARIANCE 2e-5 /* about one step in 255, squared */

struct part_sums {
    double count, sum[MAX_FEATURES], products[MAX_FEATURES][MAX_FEATURES];
};

/* The whitening is the inverse of the covariance's Cholesky factor, over the root of 2. */
static void set_part(struct gaussian_part *part, struct part_sums *sums, int dimensions, int total)
{
    double(*lower)[MAX_FEATURES] = sums->products, inverse[MAX_FEATURES][MAX_FEATURES];
    double constant = -log(sums->count / total);
    float *factor = part->whitening;
    for (int d = 0; d < dimensions; d++) {
        part->mean[d] = (float)(sums->sum[d] /= sums->count);
        for (int e = 0; e <= d; e++) {
            double rest = lower[d][e] / sums->count - sums->sum[d] * sums->sum[e];
            for (int k = 0; k < e; k++)
                rest -= lower[d][k] * lower[e][k];
            lower[d][e] = e < d ? rest / lower[e][e] : sqrt(fmax(rest, 0) + LEAST_VARIANCE);
        }
        constant += log(lower[d][d]);
        for (int e = 0; e <= d; e++) {
            double rest = e == d;
            for (int k = e; k < d; k++)
                rest -= lower[d][k] * inverse[k][e];
            *factor++ = (float)((inverse[d][e] = rest / lower[d][d]) * M_SQRT1_2);
        }
    }
    part->constant = (float)constant;
}

void mixture_fit(struct mixture *mixture, const struct point_planes *points, int seed)
{
    if (!points->count)
        return;
    int32_t *parts = frame_buffer(points->count * sizeof *parts);
    if (mixture->count)
        ISA_PICK(mixture_costs)
    (frame_buffer(points->count * sizeof(float)), parts, mixture, points);
    else find_clusters(points, MIXTURE_PARTS, seed, parts, NULL, NULL);
    struct part_sums *sums = xcalloc(MIXTURE_PARTS, sizeof *sums);
    for (int i = 0; i < points->count; i++) {
        struct part_sums *own = &sums[parts[i]];
        own->count++;
        for (int d = 0; d < points->dimensions; d++) {
            double value = points->plane[d][i];
            own->sum[d] += value;
            for (int e = 0; e <= d; e++)
                own->products[d][e] += value * points->plane[e][i];
        }
    }
    mixture->count = 0;
    for (int k = 0; k < MIXTURE_PARTS; k++)
        if (sums[k].count > 0)
            set_part(&mixture->parts[mixture->count++], &sums[k], points->dimensions,
                     points->count);
    free(sums);
}

void mixture_set_round(struct mixture *mixture, const float *mean, int dimensions, float weight)
{
    mixture->count = 1;
    mixture->parts[0] = (struct gaussian_part){ .constant = 0 };
    for (int d = 0; d < dimensions; d++) {
        mixture->parts[0].mean[d] = mean[d];
        mixture->parts[0].whitening[d * (d + 3) / 2] = sqrtf(weight);
    }
}
