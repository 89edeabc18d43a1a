/* Private to lib/filter: the vector code behind smooth.h. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

/* The state of each of these bands. */
struct window {
    int radius;
    enum edge edge;
    double sigma, range_sigma;
};

ISA_DECLARE(band_fn, box_band);
ISA_DECLARE(band_fn, deriche_band);
ISA_DECLARE(band_fn, bilateral_band);
ISA_DECLARE(band_fn, median_network_band); /* radius 1 or 2 */
ISA_DECLARE(band_fn, median_count_band);   /* for integers */
void median_histogram_band(const struct source *self, struct span rows);
