/* Private to compare.c. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum { COMPARE_BAND_ROWS = 64, SSIM_RADIUS = 5, SSIM_TAPS = 2 * SSIM_RADIUS + 1 };

struct band_totals {
    double signal, squared_error, max_error, ssim;
    int64_t compared, missing, windows;
};

struct compare_state {
    struct band_totals *totals; /* one for each band */
    double peak;
    double weights[SSIM_RADIUS + 1]; /* by distance from the window's centre */
    int border;                      /* pixels whose SSIM window leaves the image */
};

/* Adds up the errors and SSIM of a truth and a result, both floats, with a margin of SSIM_RADIUS.
 */
ISA_DECLARE(band_fn, compare_band);
