/* Private to the pattern files. */
#pragma once

#include "draw/pattern.h"

/* Every shape but noise is a function of across[0][x] * down[0][y] + across[1][x] * down[1][y]. */
struct pattern_plan {
    struct pattern pattern;
    float *across[2], *down[2];
};

ISA_DECLARE(band_fn, pattern_band);
