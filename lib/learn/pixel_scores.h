/* Private to pixel_classifier.c: from a row of cells to a row of pixels. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

struct score_row {
    const float *above, *below; /* rows of cells */
    float lower;                /* the share of the second */
    int cells, classes, width;
    float left, step; /* pixel x lies at cell left + x * step */
    int32_t *blended; /* room for the bits of a row of cells, and a vector more */
    float *planes;    /* for each class, `stride` apart: a multiple of MAX_LANES */
    size_t stride;
};

/* Leaves probabilities in the planes, or else each pixel's best class in the first. */
typedef void enlarge_scores_fn(const struct score_row *row, bool as_labels);
ISA_DECLARE(enlarge_scores_fn, enlarge_scores);
