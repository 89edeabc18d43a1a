/* Private to mixing.c. */
#pragma once

#include "base/isa.h"
#include "filter/mixing.h"

/* The state of both bands. */
struct mixing {
    const float *light_table; /* NULL to mix stored values */
    bool paired;
};

enum { FROM_FILTER, FROM_PAIRS, FROM_ORIGINAL }; /* the inputs on the way out */

ISA_DECLARE(band_fn, mixing_enter_band);
ISA_DECLARE(band_fn, mixing_leave_band);
