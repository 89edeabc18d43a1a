/* Private to gabor.c: a Gabor filter whose Gaussian is a column times a row.
 *
 * As complex numbers the wave is such a product too. It is applied down the columns. Each row is
 * then multiplied by its wave, which leaves only a Gaussian to apply across. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

struct gabor_axis {
    int radius;
    float *bell, *even, *odd; /* from the centre outwards; the bell times cosine and sine */
    double flat;              /* the complex response to a flat area */
};

struct gabor_plan {
    struct gabor_axis x, y;
    float *cosines, *sines; /* of the wave, along a tile's row and its border */
    size_t stride;          /* of such rows */
    bool is_energy;
    float even_share, odd_share; /* otherwise */
    enum edge edge;
};

ISA_DECLARE(band_fn, gabor_band);
