/* Private to compare.c. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum { COMPARE_BAND_ROWS = 16, SSIM_MOMENTS = 4 };

struct band_totals {
    double signal, squared_error, max_error, ssim;
    int64_t compared, missing, windows;
};

struct compare_state {
    struct band_totals *totals; /* one for each band */
    float offset, scale;        /* (level - offset) * scale keeps SSIM's moments near 1 */
    int border;                 /* pixels whose SSIM window leaves the image */
};

/* From truth and result: adds up the errors, and writes the moments whose local means SSIM needs.
 */
ISA_DECLARE(band_fn, compare_moments_band);
/* From those means. */
ISA_DECLARE(band_fn, compare_ssim_band);
