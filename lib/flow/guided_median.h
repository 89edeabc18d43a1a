/* Near motion boundaries, the median flow of the nearby pixels that look alike and are not about
 * to be hidden: the non-local term of Sun, Roth and Black (2010). */
#pragma once

#include "flow/frame.h"

struct guided_median {
    const struct flow_level *level;
    const struct flow_field *flow; /* v may be unallocated, as for disparity */
    int radius;                    /* below PLANE_BORDER */
    float least_bend;              /* of the flow over four pixels, that counts as a boundary */
    struct padded_plane doubt;     /* that a pixel is seen in both frames, as -log2 of a weight */
    struct flow_field result;
};

/* The first fills `doubt`, and the second `result`. */
ISA_DECLARE(rows_fn, doubt_rows);
ISA_DECLARE(rows_fn, guided_median_rows);
