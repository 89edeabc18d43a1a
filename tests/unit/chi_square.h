/* Pearson's test of counts against what a density expects. Define ISA and VECTOR_BYTES first. */
#pragma once

#include "check.h"
#include "trace/lanes.h"

static inline struct v2 random_pair(void)
{
    struct v2 pair = { ZERO, ZERO };
    for (int lane = 0; lane < LANES; lane++) {
        pair.x[lane] = (float)next_random() * BELOW_ONE;
        pair.y[lane] = (float)next_random() * BELOW_ONE;
    }
    return pair;
}

/* Thin bins are pooled. A right sampler passes all but once in some 10^5 tries. */
static inline void check_chi_square(const char *name, const double *seen, const double *expected,
                                    int count)
{
    double sum = 0, pooled_seen = 0, pooled_expected = 0;
    int freedom = 1;
    for (int i = 0; i < count; i++) {
        if (expected[i] < 5) {
            pooled_seen += seen[i];
            pooled_expected += expected[i];
            continue;
        }
        sum += pow(seen[i] - expected[i], 2) / expected[i];
        freedom++;
    }
    sum += pow(pooled_seen - pooled_expected, 2) / fmax(pooled_expected, 5);
    CHECK(freedom > 10 && sum < freedom + 5 * sqrt(2 * freedom),
          "%s: chi-square is %g over %d bins", name, sum, freedom);
}
