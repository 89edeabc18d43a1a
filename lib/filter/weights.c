#include "filter/weights.h"

#include <math.h>

struct weight_sums weights_sum(const struct weights *weights)
{
    struct weight_sums sums = { 0 };
    for (size_t i = 0; i < weight_count(weights); i++) {
        sums.positive += MAX(weights->values[i], 0);
        sums.negative += MAX(-weights->values[i], 0);
    }
    if (fabs(sums.positive - sums.negative) > 1e-6 * sums.positive)
        sums.total = sums.positive - sums.negative;
    return sums;
}

void weights_scale(struct weights *weights, double factor)
{
    for (size_t i = 0; i < weight_count(weights); i++)
        weights->values[i] *= factor;
}

void weights_turn(struct weights *weights)
{
    for (size_t i = 0, j = weight_count(weights) - 1; i < j; i++, j--) {
        double first = weights->values[i];
        weights->values[i] = weights->values[j];
        weights->values[j] = first;
    }
    weights->origin_x = weights->width - 1 - weights->origin_x;
    weights->origin_y = weights->height - 1 - weights->origin_y;
}
