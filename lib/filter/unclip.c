#include "filter/unclip.h"

#include "image/source.h"

#include <math.h>

enum { STEPS = 16, REACH = 3 }; /* to a deviation, and in deviations */

struct unclipping {
    float sigma;
    float changes[REACH * STEPS + 2]; /* to a mean, by its distance from the nearer end */
};

/* All in deviations. */
static double clipped_mean(double level, double top)
{
    double mean = 0;
    for (int end = 0; end < 2; end++) {
        double z = level - end * top;
        mean += (end ? -1 : 1) * (z * erfc(-z * M_SQRT1_2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
    }
    return mean;
}

const struct unclipping *unclipping_for(float sigma)
{
    struct unclipping *table = frame_alloc(sizeof *table);
    table->sigma = sigma;
    double top = 1 / sigma;
    for (int i = 0; i < REACH * STEPS; i++) {
        double mean = (double)i / STEPS, low = 0, high = top;
        for (int step = 0; step < 24; step++) {
            double middle = (low + fmin(high, 2 * REACH)) / 2;
            *(clipped_mean(middle, top) < mean ? &low : &high) = middle;
        }
        table->changes[i] = (float)(low - mean) * sigma;
    }
    return table;
}

void unclip(float *levels, size_t count, const struct unclipping *unclipping)
{
    if (!unclipping)
        return;
    float scale = STEPS / unclipping->sigma;
    for (size_t i = 0; i < count; i++) {
        float at = MIN(levels[i], 1 - levels[i]) * scale;
        if (!(at < REACH * STEPS))
            continue;
        at = MAX(at, 0);
        const float *entry = unclipping->changes + (int)at;
        float change = entry[0] + (at - (float)(int)at) * (entry[1] - entry[0]);
        levels[i] += levels[i] < 0.5F ? change : -change;
    }
}
