/* The matrix product's inner parts. A packed matrix is a run of panels, each `panel` columns wide
 * with whole rows one after another; the last repeats its last column. */
#pragma once

#include "base/isa.h"
#include "net/matrix.h"

enum { MAX_PANEL = 2 * MAX_LANES };

struct matrix_block {
    int first_row, rows, first_column, columns; /* the first column begins a panel */
};

struct matrix_kernels {
    int panel;
    /* Rows `first` to `first + count` of the panel that begins at `column`. */
    void (*pack)(float *out, const struct matrix_view *b, int column, int first, int count);
    void (*multiply)(const struct product *product, struct matrix_block block);
};

ISA_DECLARE(const struct matrix_kernels, matrix_kernels);
