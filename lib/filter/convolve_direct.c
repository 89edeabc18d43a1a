/* The direct route: a list of the weights that are not zero. */
#include "filter/convolve_routes.h"

#include <math.h>

static bool are_multiples(const struct weights *weights, double unit)
{
    for (size_t i = 0; i < weight_count(weights); i++)
        if (fabs(weights->values[i] / unit - rint(weights->values[i] / unit)) > 1e-9)
            return false;
    return true;
}

/* A unit that makes the weights whole and keeps sums of bytes within 16 bits, or else 0. */
static double whole_unit(const struct image_info *info, const struct weights *weights, int depth)
{
    if (info->type != SAMPLE_U8 || depth != info->maxval || weight_count(weights) > MAX_WHOLE_TAPS)
        return 0;
    struct weight_sums sums = weights_sum(weights);
    double least = INFINITY, size = sums.positive + sums.negative;
    for (size_t i = 0; i < weight_count(weights); i++)
        if (weights->values[i] != 0)
            least = fmin(least, fabs(weights->values[i]));
    if (size == 0)
        return 0;
    for (int parts = 1; size * parts / least <= 256.5; parts++)
        if (are_multiples(weights, least / parts))
            return least / parts;
    return 0;
}

static double weight_at(const struct weights *weights, int x, int y)
{
    return y < 0 || y >= weights->height ? 0 : weights->values[y * weights->width + x];
}

/* Counts the taps for one or two output rows, and lists them if there is a list. */
static int list_taps(struct tap *taps, const struct weights *weights, int rows, double unit)
{
    int count = 0;
    for (int y = 0; y < weights->height + rows - 1; y++) {
        for (int x = 0; x < weights->width; x++) {
            double upper = weight_at(weights, x, y);
            double lower = rows > 1 ? weight_at(weights, x, y - 1) : 0;
            if (taps && (upper || lower))
                taps[count] =
                    (struct tap){ x, y, { (float)(upper / unit), (float)(lower / unit) } };
            count += upper || lower;
        }
    }
    return count;
}

double direct_cost(const struct image_info *info, const struct weights *weights, int depth)
{
    if (whole_unit(info, weights, depth))
        return 0.5 * list_taps(NULL, weights, 1, 1) + 4;
    return list_taps(NULL, weights, 2, 1) + 8;
}

static int by_weight(const void *a, const void *b)
{
    return (int)(((const struct tap *)a)->weights[0] - ((const struct tap *)b)->weights[0]);
}

struct source *correlate_directly(struct source *in, const struct correlation *correlation,
                                  int depth)
{
    const struct weights *weights = &correlation->weights;
    struct image_info info = with_depth(in->info, depth);
    double unit = whole_unit(&in->info, weights, depth);
    struct direct_plan plan = {
        .correlation = *correlation,
        .taps = frame_alloc((weight_count(weights) + weights->width) * sizeof(struct tap)),
        .gain = (float)((unit ? unit : 1) * info.maxval / in->info.maxval),
        .bias = (float)(correlation->offset * info.maxval),
    };
    plan.tap_count = list_taps(plan.taps, weights, unit ? 1 : 2, unit ? unit : 1);
    if (unit)
        qsort(plan.taps, plan.tap_count, sizeof *plan.taps, by_weight);
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .run = unit ? ISA_PICK(correlate_bytes_band)
                                                   : ISA_PICK(correlate_floats_band),
                                       .state = FRAME_COPY(plan),
                                       .margin = weights_margin(weights),
                                       .costly = plan.tap_count > 30 });
}
