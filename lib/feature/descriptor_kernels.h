/* Private to descriptors.c: from a patch to its values. */
#pragma once

#include "feature/patch.h"

/* Gradients take one more sample on each side of the field, and edges two. */
enum { FIELD = 32, HOG_CELLS = 4, HOG_BINS = 9, RINGS = 5, SECTORS = 12 };
enum { HOG_LENGTH = (HOG_CELLS - 1) * (HOG_CELLS - 1) * 4 * HOG_BINS };

/* The log-polar bin of each sample of the field. Outside the disc it is RINGS * SECTORS. */
struct polar_bins {
    uint8_t of[FIELD][FIELD];
};

struct descriptor_kernels {
    void (*normalize)(float *out, const struct patch *patch, int side);
    void (*histogram)(float *out, const struct patch *patch, const struct polar_bins *polar,
                      int bins);
    void (*hog)(float *out, const struct patch *patch);
    void (*shape_context)(float *out, const struct patch *patch, const struct polar_bins *polar);
};

ISA_DECLARE(const struct descriptor_kernels, descriptor_kernels);
