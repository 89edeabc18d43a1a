/* Private to stereo: from the checked matches to a dense map. */
#pragma once

#include "flow/frame.h"

struct stereo_cleaning {
    const struct flow_level *pair; /* its gains give bytes */
    struct padded_plane matches;
    struct padded_plane checked; /* each averaged with its like, or NaN if it has few */
    struct padded_plane filled;  /* gaps take the further of the values beside them */
    struct padded_plane doubt;   /* for the guided median, unless it is unallocated */
};

/* Rows with no match at all stay NaN in `filled`. */
ISA_DECLARE(rows_fn, clean_disparity_rows);
