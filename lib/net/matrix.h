/* The matrix product behind every layer, forwards and backwards. Each sum runs in the order of its
 * terms, so the result depends neither on the threads nor on the other rows. */
#pragma once

#include "base/common.h"

/* Where a matrix's rows, or its columns, lie. */
struct matrix_axis {
    int count;
    ptrdiff_t step;     /* in floats; or else: */
    const int *offsets; /* one for each */
};

/* Element (i, j) is values[offset of row i + offset of column j]. With listed offsets this is a
 * convolution's matrix of patches, which is never written out. */
struct matrix_view {
    const float *values;
    struct matrix_axis rows, columns;
};

static inline ptrdiff_t axis_offset(const struct matrix_axis *axis, int index)
{
    return axis->offsets ? axis->offsets[index] : index * axis->step;
}

/* Whole rows, one after another. */
static inline struct matrix_view matrix_of(const float *values, int rows, int columns)
{
    return (struct matrix_view){ values, { rows, columns, NULL }, { columns, 1, NULL } };
}

static inline struct matrix_view matrix_transposed(struct matrix_view view)
{
    return (struct matrix_view){ view.values, view.columns, view.rows };
}

/* out = relu((a b [+ out]) * scale + bias + residual). What is left 0 is skipped.
 *
 * `a` is read in place, at full speed in any layout. `b` is copied into panels, which is quick
 * where its rows or its columns have step 1. Vectors run along the columns of `b`, so that should
 * be 16 or more wide. Its floats need not be aligned. */
struct product {
    struct matrix_view a, b;
    const float *packed_b; /* from matrix_pack(b), which saves the copy */
    float *out;
    ptrdiff_t out_step; /* between rows of `out` and of `residual`; 0 is b.columns.count */
    bool accumulate;
    const float *scale, *bias; /* one for each column */
    const float *residual;
    bool relu;
};

/* On all threads, or inside a job on the caller's. */
void matrix_multiply(const struct product *product);

/* For a `b` that serves many products. Free it with buffer_free. */
float *matrix_pack(struct matrix_view b);
