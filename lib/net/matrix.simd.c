#include "base/simd.h"
#include "net/matrix_kernels.h"

/* Twelve sums, two vectors of `b` and one value of `a` fill 15 of 16 registers. A panel's share of
 * one pass stays in the first cache. */
enum { ROWS = 6, PANEL = 2 * LANES, DEPTH = 6144 / PANEL };

static void pack_transposing(float *out, const float *const *columns, int count)
{
    for (int k = 0; k < count; k += 4)
        UNROLLED_FOR (int half = 0; half < PANEL; half += LANES) {
            const float *at[LANES];
            vfloat v[4];
            UNROLLED_FOR (int i = 0; i < LANES; i++)
                at[i] = columns[half + i] + k;
            vgather_transposed(v, at);
            UNROLLED_FOR (int i = 0; i < 4; i++)
                vstore(out + (k + i) * PANEL + half, v[i]);
        }
}

static bool is_contiguous(const struct matrix_axis *axis, int first, int count)
{
    if (!axis->offsets)
        return axis->step == 1;
    bool follows = true;
    for (int i = 1; i < count; i++)
        follows &= axis->offsets[first + i] == axis->offsets[first] + i;
    return follows;
}

static void pack(float *out, const struct matrix_view *b, int column, int first, int count)
{
    int width = MIN(PANEL, b->columns.count - column), done = 0;
    const float *columns[PANEL];
    for (int j = 0; j < PANEL; j++)
        columns[j] = b->values + axis_offset(&b->columns, column + MIN(j, width - 1));
    if (width == PANEL && is_contiguous(&b->columns, column, PANEL)) {
        for (; done < count; done++)
            memcpy(out + done * PANEL,
                   (const void *)(columns[0] + axis_offset(&b->rows, first + done)),
                   PANEL * sizeof(float));
    } else if (!b->rows.offsets && b->rows.step == 1) {
        const float *starts[PANEL];
        for (int j = 0; j < PANEL; j++)
            starts[j] = columns[j] + first;
        pack_transposing(out, starts, done = count / 4 * 4);
    }
    for (; done < count; done++) {
        ptrdiff_t row = axis_offset(&b->rows, first + done);
        for (int j = 0; j < PANEL; j++)
            memcpy(out + done * PANEL + j, (const void *)(columns[j] + row), sizeof(float));
    }
}

/* Some terms of the sums for one panel. */
struct pass {
    const struct product *product;
    const float *a, *b;
    const int *terms; /* offsets in a row of `a` */
    ptrdiff_t out_step, b_step;
    int depth, column, width;
    bool resumes, finishes;
};

static __attribute__((noinline)) void copy_some(float *to, const float *from, int count)
{
    memcpy(to, from, (size_t)count * sizeof(float));
}

/* The part of a vector that lies within `count` floats. */
ALWAYS_INLINE vfloat load_some(const float *from, int count)
{
    if (count >= LANES)
        return vload(from);
    float lanes[LANES] = { 0 };
    copy_some(lanes, from, count);
    return vload(lanes);
}

ALWAYS_INLINE void store_some(float *to, vfloat v, int count)
{
    if (count >= LANES) {
        vstore(to, v);
    } else {
        float lanes[LANES];
        vstore(lanes, v);
        copy_some(to, lanes, count);
    }
}

/* Finishes and stores one vector's width of the sums. */
static void store_sums(const struct pass *pass, vfloat (*sums)[2], int row, int rows, int half)
{
    const struct product *product = pass->product;
    int column = pass->column + half * LANES, count = pass->width - half * LANES;
    bool finishes = pass->finishes;
    vfloat scale =
        finishes && product->scale ? load_some(product->scale + column, count) : vsplat(1);
    vfloat bias = finishes && product->bias ? load_some(product->bias + column, count) : vsplat(0);
    vfloat least = vsplat(finishes && product->relu ? 0 : -INFINITY);
    const float *residual = finishes ? product->residual : NULL;
    float *out = product->out;
    ptrdiff_t step = pass->out_step, at = row * step + column;
    for (int i = 0; i < rows; i++, at += step) {
        vfloat value = sums[i][half] * scale + bias;
        if (residual)
            value += load_some(residual + at, count);
        store_some(out + at, vmax(least, value), count);
    }
}

ALWAYS_INLINE void add_terms(vfloat (*sums)[2], const struct pass *pass, const float *const *a,
                             int rows)
{
    vfloat left[ROWS], right[ROWS];
    UNROLLED_FOR (int i = 0; i < rows; i++) {
        left[i] = sums[i][0];
        right[i] = sums[i][1];
    }
    const float *b = pass->b;
    const int *terms = pass->terms;
    ptrdiff_t b_step = pass->b_step;
    _Pragma("GCC unroll 2") for (int k = 0; k < pass->depth; k++, b += b_step)
    {
        vfloat low = vload(b), high = vload(b + LANES);
        ptrdiff_t term = terms[k];
        UNROLLED_FOR (int i = 0; i < rows; i++) {
            vfloat value = vsplat(a[i][term]);
            left[i] += value * low;
            right[i] += value * high;
        }
    }
    UNROLLED_FOR (int i = 0; i < rows; i++) {
        sums[i][0] = left[i];
        sums[i][1] = right[i];
    }
}

static void multiply_rows(const struct pass *pass, int row, int rows)
{
    const struct product *product = pass->product;
    const float *a[ROWS];
    vfloat sums[ROWS][2];
    UNROLLED_FOR (int i = 0; i < ROWS; i++) {
        a[i] = pass->a + axis_offset(&product->a.rows, row + MIN(i, rows - 1));
        sums[i][0] = sums[i][1] = vsplat(0);
    }
    for (int i = 0; pass->resumes && i < rows; i++)
        for (int half = 0; half < 2 && half * LANES < pass->width; half++)
            sums[i][half] =
                load_some(product->out + (row + i) * pass->out_step + pass->column + half * LANES,
                          pass->width - half * LANES);
    /* With fewer than eight sums, the time goes in waiting for each. */
    if (rows == 6)
        add_terms(sums, pass, a, 6);
    else if (rows == 5)
        add_terms(sums, pass, a, 5);
    else
        add_terms(sums, pass, a, 4);
    for (int half = 0; half < 2 && half * LANES < pass->width; half++)
        store_sums(pass, sums, row, rows, half);
}

/* A whole panel with nothing to finish. Short sums, as in training, would spend a fifth of their
 * time on the way into registers and out. */
static __attribute__((noinline)) void multiply_plainly(const struct pass *pass, int row, int rows)
{
    const struct matrix_axis axis = pass->product->a.rows;
    ptrdiff_t step = pass->out_step;
    float *out = pass->product->out + row * step + pass->column;
    for (int end = row + rows; row < end; row += ROWS, out += ROWS * step) {
        const float *a[ROWS];
        vfloat sums[ROWS][2];
        UNROLLED_FOR (int i = 0; i < ROWS; i++) {
            a[i] = pass->a + axis_offset(&axis, row + i);
            sums[i][0] = pass->resumes ? vload(out + i * step) : vsplat(0);
            sums[i][1] = pass->resumes ? vload(out + i * step + LANES) : vsplat(0);
        }
        add_terms(sums, pass, a, ROWS);
        UNROLLED_FOR (int i = 0; i < ROWS; i++) {
            vstore(out + i * step, sums[i][0]);
            vstore(out + i * step + LANES, sums[i][1]);
        }
    }
}

static void multiply_panel(const struct pass *pass, int row, int rows)
{
    const struct product *product = pass->product;
    bool dressed = product->scale || product->bias || product->residual || product->relu;
    if (pass->width == PANEL && !(pass->finishes && dressed)) {
        /* What is left must part into groups of four to six. */
        static const int left_over[ROWS] = { 0, 13, 8, 9, 4, 5 };
        int plain = MAX(rows - left_over[rows % ROWS], 0);
        multiply_plainly(pass, row, plain);
        row += plain;
        rows -= plain;
    }
    for (int left = divide_up(rows, ROWS); left > 0; left--) {
        int now = rows > ROWS * ROWS ? ROWS : divide_up(rows, left);
        multiply_rows(pass, row, now);
        row += now;
        rows -= now;
    }
}

/* A narrow `b` stays in the cache as it lies. */
static void choose_panel(struct pass *pass, float *room, int first)
{
    const struct product *product = pass->product;
    const struct matrix_view *b = &product->b;
    pass->b_step = PANEL;
    if (product->packed_b) {
        pass->b = product->packed_b + (size_t)pass->column * product->a.columns.count +
                  (size_t)first * PANEL;
    } else if (pass->width == PANEL && !b->rows.offsets && !b->columns.offsets &&
               b->columns.step == 1 && b->rows.step * pass->depth <= DEPTH * PANEL) {
        pass->b = b->values + first * b->rows.step + pass->column;
        pass->b_step = b->rows.step;
    } else {
        pack(room, b, pass->column, first, pass->depth);
        pass->b = room;
    }
}

static void multiply(const struct product *product, struct matrix_block block)
{
    _Alignas(64) float panel[DEPTH * PANEL];
    int steps[DEPTH];
    const struct matrix_axis *terms = &product->a.columns;
    int columns = product->b.columns.count, total = terms->count, first = 0;
    int depth = round_up(divide_up(total, MAX(divide_up(total, DEPTH), 1)), 4);
    while (!terms->offsets && depth > 1 && depth * terms->step > INT32_MAX)
        depth /= 2;
    for (int k = 0; !terms->offsets && k < depth; k++)
        steps[k] = (int)(k * terms->step);
    struct pass pass = { .product = product,
                         .out_step = product->out_step ? product->out_step : columns };
    do {
        pass.depth = MIN(depth, total - first);
        pass.a = product->a.values + (terms->offsets ? 0 : first * terms->step);
        pass.terms = terms->offsets ? terms->offsets + first : steps;
        pass.resumes = first > 0 || product->accumulate;
        pass.finishes = first + depth >= total;
        for (int j = 0; j < block.columns; j += PANEL) {
            pass.column = block.first_column + j;
            pass.width = MIN(PANEL, columns - pass.column);
            choose_panel(&pass, panel, first);
            multiply_panel(&pass, block.first_row, block.rows);
        }
        first += depth;
    } while (first < total);
}

const struct matrix_kernels PER_ISA(matrix_kernels) = { PANEL, pack, multiply };
