/* Lets each pixel take another flow that fits its surroundings clearly better. This moves a
 * motion boundary further than warping can, and recovers what coarser levels blurred. */
#pragma once

#include "flow/frame.h"

/* The flow of `field` at (x + dx, y + dy), each no further than MAX_CANDIDATE_SHIFT. */
struct flow_candidate {
    const struct flow_field *field;
    int dx, dy;
};
enum { MAX_CANDIDATE_SHIFT = PLANE_BORDER };

struct propagation {
    const struct flow_level *level;
    const struct flow_field *flow;
    const struct flow_candidate *candidates;
    int count;
    struct flow_field result;
};

ISA_DECLARE(rows_fn, propagate_rows);
