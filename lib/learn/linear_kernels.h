/* Private to lib/learn: runs of floats of any length. Loads may pass the end, and stores do not. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

struct linear_kernels {
    float (*dot)(const float *a, const float *b, int count);
    void (*add_scaled)(float *to, const float *from, float scale, int count);
    /* out = a - b. Meanwhile `next`, of the same length, is fetched into the cache. */
    void (*subtract)(float *out, const float *a, const float *b, int count, const float *next);
};

ISA_DECLARE(const struct linear_kernels, linear_kernels);
