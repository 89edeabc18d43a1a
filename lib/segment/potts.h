/* Labelling with a cost for each two neighbours that differ, which is lower across an edge. */
#pragma once

#include "segment/features.h"

enum { POTTS_UNIT = 800 }; /* the cost between like neighbours at a smoothness of 1 */
#define KEEPS_LABEL INT32_MIN

struct potts {
    int width, height, neighbors;
    int16_t *links[4]; /* by pixel, for the ways of max_flow.h that lead to later pixels, halved */
    uint16_t *labels;
    int16_t (*flows)[4]; /* if not NULL: by pixel, zeros at first; each cut starts from the last */
};

/* It lasts until the frame ends. With features of no channels, all links are alike. */
struct potts potts_new(const struct features *features, int neighbors, double smoothness);

/* The sum of the links between unlike labels. */
int64_t potts_boundary_cost(const struct potts *potts);

/* The best expansion move, by a minimum cut: any pixels may take `label`, and each that does saves
 * its entry in `gains`, which may instead be KEEPS_LABEL. Spoils those. Returns how many moved. */
size_t potts_expand(const struct potts *potts, int label, int32_t *gains);

/* out = strength * a falling function of squares * falloff, for exactly `count`. */
typedef void link_run_fn(int16_t *out, float *squares, int count, float falloff, float strength);
ISA_DECLARE(link_run_fn, link_run);

/* Natural logarithms in place, to the end of a vector, of values held to at least `least`. */
typedef void log_run_fn(float *values, int count, float least);
ISA_DECLARE(log_run_fn, log_run);
