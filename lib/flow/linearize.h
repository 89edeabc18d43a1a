/* The quadratic energy that stands in for the flow's own, about the present flow. */
#pragma once

#include "flow/frame.h"
#include "solve/grid.h"

struct linearization {
    const struct flow_level *level;
    const struct flow_field *flow;
    const struct flow_slopes *slopes;
    bool robust; /* else brightness constancy and smoothness are both squared */
    float smoothness;
    struct grid_system *system;
};

/* Fills rows of the system but for u, and returns their share of the flow's energy. Pixels that
 * leave the frame or meet unknowns get no data. */
typedef struct grid_sums linearize_fn(void *linearization, int begin, int end);
ISA_DECLARE(linearize_fn, linearize_rows);
