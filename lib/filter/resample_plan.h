/* Private to resample.c: an axis as blocks of weights. */
#pragma once

#include "base/isa.h"
#include "filter/resample.h"

enum { BLOCK_OUTPUTS = 4 }; /* neighbours that share each input as it is loaded */

struct weight_block {
    int first, count; /* inputs, all inside the image: the edge rule is folded in */
    const float (*weights)[BLOCK_OUTPUTS];
    bool is_even; /* one symmetric kernel, moved by one input from each output to the next */
};

struct resample_plan {
    struct weight_block *columns; /* x, tabulated for the frame */
    int widest_block;
    struct axis y; /* tabulated band by band, so that memory does not grow with height */
    float gain;
};

/* The blocks for `rows`, in scratch memory. */
struct weight_block *resample_row_blocks(const struct source *self, struct span rows);

ISA_DECLARE(band_fn, resample_band);
