/* Between the roots of its derivative a polynomial is monotonic, so each derivative in turn, from
 * the highest, brackets the roots of the one before. */
#include "math/polynomial.h"

#include "base/common.h"

#include <math.h>

struct bracket {
    double ends[2]; /* where the polynomial is negative, and where not */
    double x;
};

static double evaluate(const double *c, int degree, double x)
{
    double value = c[degree];
    for (int i = degree - 1; i >= 0; i--)
        value = value * x + c[i];
    return value;
}

/* Laguerre's step, which nears a root quickly even from afar, or halving where that would leave the
 * bracket. Returns whether the step was within `tolerance` of x. */
static inline bool improve(struct bracket *bracket, const double *c, int degree, double tolerance)
{
    double x = bracket->x, value = c[degree], slope = 0, half_bend = 0, n = degree;
    for (int i = degree - 1; i >= 0; i--) {
        half_bend = half_bend * x + slope;
        slope = slope * x + value;
        value = value * x + c[i];
    }
    double spread = (n - 1) * ((n - 1) * slope * slope - 2 * n * value * half_bend);
    double step = n * value / (slope + copysign(sqrt(fabs(spread)), slope)), next = x - step;
    bracket->ends[value >= 0] = x;
    double low = MIN(bracket->ends[0], bracket->ends[1]);
    double high = MAX(bracket->ends[0], bracket->ends[1]);
    bool inside = next >= low && next <= high;
    bracket->x = inside ? next : (low + high) / 2;
    return value == 0 ? (bracket->x = x, true)
                      : fabs(bracket->x - x) <= (inside ? tolerance : 1e-15) * fabs(x);
}

/* `turns` has the derivative's roots, and gets the polynomial's. All brackets step together, since
 * one alone would keep the processor waiting. */
static int roots_between(double *turns, int turn_count, const double *c, int degree, double bound,
                         double tolerance)
{
    struct bracket brackets[MAX_POLYNOMIAL_DEGREE + 1];
    int count = 0;
    double left = -bound;
    bool was_negative = (c[degree] < 0) != degree % 2;
    for (int i = 0; i <= turn_count; i++) {
        double right = i < turn_count ? turns[i] : bound;
        bool negative = (i < turn_count ? evaluate(c, degree, right) : c[degree]) < 0;
        brackets[count].ends[negative] = left;
        brackets[count].ends[!negative] = right;
        brackets[count].x = (left + right) / 2;
        count += negative != was_negative;
        was_negative = negative;
        left = right;
    }
    unsigned open = (1U << count) - 1;
    for (int round = 0; open && round < 200; round++)
        for (unsigned rest = open; rest; rest &= rest - 1) {
            int i = __builtin_ctz(rest);
            open ^= (unsigned)improve(&brackets[i], c, degree, tolerance) << i;
        }
    for (int i = 0; i < count; i++)
        turns[i] = brackets[i].x;
    return count;
}

static int quadratic_roots(double roots[2], const double c[3])
{
    double square = c[1] * c[1] - 4 * c[2] * c[0];
    if (!(square > 0))
        return 0;
    double half_sum = -(c[1] + copysign(sqrt(square), c[1])) / 2; /* free of cancellation */
    double one = half_sum / c[2], other = c[0] / half_sum;
    roots[0] = MIN(one, other);
    roots[1] = MAX(one, other);
    return 2;
}

/* Fujiwara's, rounded up to a power of two. It holds for the derivatives too. */
static double root_bound(const double *c, int degree)
{
    int exponent = 0, lead = ilogb(c[degree]);
    for (int i = 0; i < degree; i++)
        if (c[i] != 0)
            exponent = MAX(exponent, divide_up(ilogb(c[i]) + 1 - lead, degree - i));
    return ldexp(2, exponent);
}

int polynomial_roots(double *roots, const double *c, int degree)
{
    for (int i = 0; i <= degree; i++)
        if (!isfinite(c[i]))
            return 0;
    while (degree > 0 && c[degree] == 0)
        degree--;
    if (degree < 1)
        return 0;
    double derivatives[MAX_POLYNOMIAL_DEGREE + 1][MAX_POLYNOMIAL_DEGREE + 1]; /* by their degree */
    /* Scaled, lest squares of the coefficients overflow or vanish. */
    double inverse = 1 / c[degree];
    for (int i = 0; i <= degree; i++)
        derivatives[degree][i] = c[i] * inverse;
    for (int n = degree - 1; n >= 2; n--)
        for (int i = 0; i <= n; i++)
            derivatives[n][i] = (i + 1) * derivatives[n + 1][i + 1];
    double bound = root_bound(c, degree);
    int count = degree > 1 ? quadratic_roots(roots, derivatives[2]) : 1;
    if (degree == 1)
        roots[0] = -c[0] / c[1];
    /* The last step triples the digits, and a turn's error counts only as its square. */
    for (int n = 3; n <= degree; n++)
        count = roots_between(roots, count, derivatives[n], n, bound, n < degree ? 1e-3 : 1e-7);
    return count;
}
