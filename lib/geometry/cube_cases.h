/* Private to the isosurface extractor: how a surface crosses one cube of the grid.
 * Corner c is at (c & 1, c >> 1 & 1, c >> 2). An edge is 8 * its axis + its lower corner. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

/* Closed loops of crossed edges, anticlockwise seen from outside the solid. */
struct cube_case {
    uint8_t loop_count, lengths[4], edges[12];
    /* A bit for each loop that crosses a face twice. A fan would put an edge in that face, where
     * the next cube may have one too, so the loop needs a vertex in its middle. */
    uint8_t centered;
};

/* Call before any thread asks for a case. */
void cube_cases_prepare(void);

/* Corners with negative values are inside. */
const struct cube_case *cube_case_of(const float values[8]);

/* Bit i of inside[r] and of unknown[r] tell of values[r * width + i], for widths below 49.
 * The values are followed by room for a vector. */
typedef void classify_rows_fn(const float *values, int width, int rows, uint64_t *inside,
                              uint64_t *unknown);
ISA_DECLARE(classify_rows_fn, classify_rows);
