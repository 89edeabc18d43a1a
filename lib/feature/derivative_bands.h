/* Private to derivative.c. */
#pragma once

#include "feature/derivative.h"
#include "feature/derivative_tiles.h"

struct derivative_plan {
    enum derivative_op op;
    struct derivative_terms terms;
};

ISA_DECLARE(band_fn, derivative_band);
