/* Private to map conversion. */
#pragma once

#include "base/isa.h"
#include "scene/map_convert.h"

struct map_plan {
    struct map_conversion conversion;
    float to_source[3][3];
    int samples; /* along a pixel's side */
    bool picks;  /* the nearest pixel, as labels need */
};

ISA_DECLARE(band_fn, convert_map_band);
