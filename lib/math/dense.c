#include "math/dense.h"

#include "math/matrix3.h"

ALWAYS_INLINE double dot(const double *a, const double *b, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

ALWAYS_INLINE void swap_rows(double *a, double *b, int n)
{
    for (int i = 0; i < n; i++) {
        double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

bool cholesky_solve(double *a, double *b, int n)
{
    for (int i = 0; i < n; i++) {
        double *row = a + (size_t)i * n;
        for (int j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, a + (size_t)j * n, j)) / a[(size_t)j * n + j];
        double pivot = row[i] - dot(row, row, i);
        if (!(pivot > 0))
            return false;
        row[i] = sqrt(pivot);
        b[i] = (b[i] - dot(row, b, i)) / row[i];
    }
    for (int i = n - 1; i >= 0; i--) {
        b[i] /= a[(size_t)i * n + i];
        for (int j = 0; j < i; j++)
            b[j] -= a[(size_t)i * n + j] * b[i];
    }
    return true;
}

ALWAYS_INLINE double largest_size(const double *values, int count)
{
    double even = 0, odd = 0; /* apart, so that neither waits for the other */
    for (int i = 0; i < count; i += 2) {
        even = MAX(even, fabs(values[i]));
        odd = MAX(odd, fabs(values[MIN(i + 1, count - 1)]));
    }
    return MAX(even, odd);
}

/* Of the largest in size, without a branch to mispredict. */
ALWAYS_INLINE int largest_place(const double *values, int count, size_t step)
{
    uint64_t best = 0, low_bits = UINT16_MAX;
    for (int i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, values + i * step, sizeof bits);
        best = MAX(best, (bits << 1 & ~low_bits) | i);
    }
    return (int)(best & low_bits);
}

ALWAYS_INLINE void subtract_row(double *restrict row, const double *restrict pivot, double factor,
                                int columns)
{
    for (int j = 0; j < columns; j++)
        row[j] -= factor * pivot[j];
}

/* Makes `column` 1 in `row` and 0 in the others. */
ALWAYS_INLINE void eliminate(double *a, int rows, int columns, int row, int column)
{
    double *pivot = a + row * columns, inverse = 1 / pivot[column];
    for (int j = 0; j < columns; j++)
        pivot[j] *= inverse;
    for (int i = 0; i < rows; i++)
        if (i != row)
            subtract_row(a + i * columns, pivot, a[i * columns + column], columns);
}

ALWAYS_INLINE bool reduce(double *a, int rows, int columns)
{
    double negligible = 1e-13 * largest_size(a, rows * columns);
    for (int k = 0; k < rows; k++) {
        int best = k + largest_place(a + k * columns + k, rows - k, columns);
        if (!(fabs(a[best * columns + k]) > negligible))
            return false;
        swap_rows(a + k * columns, a + best * columns, columns);
        eliminate(a, rows, columns, k, k);
    }
    return true;
}

/* Robust fits solve thousands of problems of these widths, so they get loops of a fixed length. */
enum { FIVE_POINT_COLUMNS = 20, EPIPOLAR_COLUMNS = 9 };

bool reduce_rows(double *a, int rows, int columns)
{
    return columns == FIVE_POINT_COLUMNS ? reduce(a, rows, FIVE_POINT_COLUMNS)
                                         : reduce(a, rows, columns);
}

ALWAYS_INLINE void orthonormalize(double *vectors, int count, int n)
{
    for (double *v = vectors; v < vectors + count * n; v += n) {
        for (const double *earlier = vectors; earlier < v; earlier += n) {
            double along = dot(v, earlier, n);
            for (int j = 0; j < n; j++)
                v[j] -= along * earlier[j];
        }
        double inverse = 1 / sqrt(dot(v, v, n));
        for (int j = 0; j < n; j++)
            v[j] *= inverse;
    }
}

ALWAYS_INLINE bool find_null_space(double *basis, double *a, int rows, int columns)
{
    double negligible = 1e-11 * largest_size(a, rows * columns);
    int pivots[MAX_NULL_SPACE_COLUMNS];
    bool taken[MAX_NULL_SPACE_COLUMNS] = { false };
    for (int i = 0; i < rows; i++) {
        const double *row = a + i * columns;
        int best = largest_place(row, columns, 1);
        if (taken[best] || !(fabs(row[best]) > negligible))
            return false;
        eliminate(a, rows, columns, i, best);
        pivots[i] = best;
        taken[best] = true;
    }
    int count = 0;
    for (int j = 0; j < columns; j++) {
        if (taken[j])
            continue;
        double *v = memset(basis + count++ * columns, 0, columns * sizeof *basis);
        v[j] = 1;
        for (int i = 0; i < rows; i++)
            v[pivots[i]] = -a[i * columns + j];
    }
    orthonormalize(basis, count, columns);
    return true;
}

bool null_space(double *basis, double *a, int rows, int columns)
{
    return columns == EPIPOLAR_COLUMNS ? find_null_space(basis, a, rows, EPIPOLAR_COLUMNS)
                                       : find_null_space(basis, a, rows, columns);
}

static void rotate_pair(double *p, double *q, int n, int step, double cosine, double sine)
{
    for (int i = 0; i < n * step; i += step) {
        double first = p[i];
        p[i] = cosine * first - sine * q[i];
        q[i] = sine * first + cosine * q[i];
    }
}

/* Jacobi's method: each rotation zeroes one pair off the diagonal. */
void symmetric_eigen(double *values, double *vectors, double *a, int n)
{
    double negligible = 1e-17 * largest_size(a, n * n);
    for (int i = 0; i < n * n; i++)
        vectors[i] = i % (n + 1) == 0;
    bool turned = true;
    for (int sweep = 0; turned && sweep < 50; sweep++) {
        turned = false;
        for (int p = 0; p < n; p++)
            for (int q = p + 1; q < n; q++) {
                if (!(fabs(a[p * n + q]) > negligible))
                    continue;
                double cotangent = (a[q * n + q] - a[p * n + p]) / (2 * a[p * n + q]);
                double t = 1 / (cotangent + copysign(sqrt(cotangent * cotangent + 1), cotangent));
                double cosine = 1 / sqrt(t * t + 1), sine = t * cosine;
                rotate_pair(a + p * n, a + q * n, n, 1, cosine, sine);
                rotate_pair(a + p, a + q, n, n, cosine, sine);
                rotate_pair(vectors + p * n, vectors + q * n, n, 1, cosine, sine);
                a[p * n + q] = a[q * n + p] = 0;
                turned = true;
            }
    }
    for (int i = 0; i < n; i++) {
        values[i] = a[i * n + i];
        for (int j = i; j > 0 && values[j] > values[j - 1]; j--) {
            swap_rows(values + j, values + j - 1, 1);
            swap_rows(vectors + j * n, vectors + (j - 1) * n, n);
        }
    }
}

void svd3x3(double u[3][3], double s[3], double v[3][3], const double a[3][3])
{
    double transposed[3][3], gram[3][3], left[3][3], right[3][3], image[3][3];
    transpose3x3(transposed, a);
    multiply3x3(gram, transposed, a);
    symmetric_eigen(s, (double *)right, (double *)gram, 3);
    cross3(right[2], right[0], right[1]);
    for (int i = 0; i < 3; i++)
        apply3x3(image[i], a, right[i]);
    memcpy(left, image, sizeof left);
    double largest = normalize3(left[0]);
    if (!(largest > 0))
        left[0][0] = 1;
    cross3(left[2], left[0], image[1]);
    if (!(normalize3(left[2]) > 1e-12 * largest)) { /* rank 1: any perpendicular will do */
        bool along_x = fabs(left[0][0]) > 0.5;
        cross3(left[2], left[0], (double[]){ !along_x, along_x, 0 });
        normalize3(left[2]);
    }
    cross3(left[1], left[2], left[0]);
    for (int i = 0; i < 3; i++)
        s[i] = dot3(left[i], image[i]);
    transpose3x3(u, left);
    transpose3x3(v, right);
}
