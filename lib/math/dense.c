#include "math/dense.h"

#include "math/matrix3.h"

static double dot(const double *a, const double *b, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void swap_rows(double *a, double *b, int n)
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

static double largest_size(const double *values, int count)
{
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = MAX(largest, fabs(values[i]));
    return largest;
}

/* Makes `column` 1 in `row` and 0 in the others. */
static void eliminate(double *a, int rows, int columns, int row, int column)
{
    double *pivot = a + row * columns, inverse = 1 / pivot[column];
    for (int j = 0; j < columns; j++)
        pivot[j] *= inverse;
    for (int i = 0; i < rows; i++) {
        double factor = a[i * columns + column];
        if (i == row)
            continue;
        for (int j = 0; j < columns; j++)
            a[i * columns + j] -= factor * pivot[j];
    }
}

bool reduce_rows(double *a, int rows, int columns)
{
    double negligible = 1e-13 * largest_size(a, rows * columns);
    for (int k = 0; k < rows; k++) {
        int best = k;
        for (int i = k + 1; i < rows; i++)
            if (fabs(a[i * columns + k]) > fabs(a[best * columns + k]))
                best = i;
        if (!(fabs(a[best * columns + k]) > negligible))
            return false;
        swap_rows(a + k * columns, a + best * columns, columns);
        eliminate(a, rows, columns, k, k);
    }
    return true;
}

static void orthonormalize(double *vectors, int count, int n)
{
    for (double *v = vectors; v < vectors + count * n; v += n) {
        for (const double *earlier = vectors; earlier < v; earlier += n) {
            double along = dot(v, earlier, n);
            for (int j = 0; j < n; j++)
                v[j] -= along * earlier[j];
        }
        double length = sqrt(dot(v, v, n));
        for (int j = 0; j < n; j++)
            v[j] /= length;
    }
}

bool null_space(double *basis, double *a, int rows, int columns)
{
    double negligible = 1e-11 * largest_size(a, rows * columns);
    int pivots[MAX_NULL_SPACE_COLUMNS];
    bool taken[MAX_NULL_SPACE_COLUMNS] = { false };
    for (int i = 0; i < rows; i++) {
        const double *row = a + i * columns;
        int best = 0;
        for (int j = 1; j < columns; j++)
            best = fabs(row[j]) > fabs(row[best]) ? j : best;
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

static double evaluate(const double *c, int degree, double x)
{
    double value = c[degree];
    for (int i = degree - 1; i >= 0; i--)
        value = value * x + c[i];
    return value;
}

/* Newton's steps, or halving where one would leave the bracket. */
static double root_between(const double *c, const double *slope, int degree, double low,
                           double high)
{
    bool rises = evaluate(c, degree, low) < 0;
    double x = (low + high) / 2;
    for (int i = 0; i < 200; i++) {
        double value = evaluate(c, degree, x), step = value / evaluate(slope, degree - 1, x);
        if (fabs(step) <= 1e-13 * fabs(x))
            return x - step;
        *((value < 0) == rises ? &low : &high) = x;
        x = x - step > low && x - step < high ? x - step : (low + high) / 2;
    }
    return x;
}

/* Between the roots of its derivative a polynomial is monotonic. */
int polynomial_roots(double *roots, const double *c, int degree)
{
    while (degree > 0 && c[degree] == 0)
        degree--;
    if (degree < 1)
        return 0;
    double slope[MAX_POLYNOMIAL_DEGREE], ends[MAX_POLYNOMIAL_DEGREE + 1], bound = 1;
    for (int i = 0; i < degree; i++) {
        slope[i] = (i + 1) * c[i + 1];
        bound = fmax(bound, 2.1 * pow(fabs(c[i] / c[degree]), 1.0 / (degree - i)));
    }
    int turns = polynomial_roots(ends + 1, slope, degree - 1), count = 0;
    ends[0] = -bound;
    ends[turns + 1] = bound;
    for (int i = 0; i <= turns; i++)
        if ((evaluate(c, degree, ends[i]) < 0) != (evaluate(c, degree, ends[i + 1]) < 0))
            roots[count++] = root_between(c, slope, degree, ends[i], ends[i + 1]);
    return count;
}
