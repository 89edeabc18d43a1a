#include "filter/gaussian_derivative.h"

#include <math.h>

static int least_radius(int order)
{
    return (order + 1) / 2;
}

/* Whether the bell is too small to compute with at the outermost weight that the order needs. */
static bool is_too_narrow(double sigma, int order)
{
    return 6 * sigma < least_radius(order);
}

int derivative_radius(double sigma, int order)
{
    if (is_too_narrow(sigma, order))
        return least_radius(order) + (int)(4 * sigma);
    return MAX((int)ceil((3.5 + order / 2.0) * sigma), least_radius(order));
}

static double *sample_bell(double sigma, int radius, int reach)
{
    double *bell = frame_alloc((2 * (size_t)radius + 1) * sizeof *bell), sum = 0;
    for (int i = -reach; i <= reach; i++)
        sum += bell[radius + i] = exp(-0.5 * pow(i / fmax(sigma, 1e-3), 2));
    for (int i = 0; i <= 2 * radius; i++)
        bell[i] /= sum;
    return bell;
}

static void take_differences(double *weights, int count, int order)
{
    for (; order > 0; order -= 2) {
        double before = 0;
        for (int i = 0; i < count; i++) {
            double own = weights[i], after = i + 1 < count ? weights[i + 1] : 0;
            weights[i] = order > 1 ? before - 2 * own + after : (before - after) / 2;
            before = own;
        }
    }
}

/* A Gaussian's derivative is itself times a Hermite polynomial. Sampling and truncation spoil that
 * polynomial's orthogonality, so it is rebuilt for the sampled bell by its recurrence. */
static void times_polynomial(double *bell, int radius, int order)
{
    size_t count = 2 * (size_t)radius + 1;
    double *previous = frame_alloc(count * sizeof(double));
    double *current = frame_alloc(count * sizeof(double));
    double norm = 1, ratio = 0, factorial = 1;
    for (size_t i = 0; i < count; i++)
        current[i] = 1;
    for (int degree = 1; degree <= order; degree++) {
        double next_norm = 0;
        for (size_t i = 0; i < count; i++) {
            double next = ((double)i - radius) * current[i] - ratio * previous[i];
            previous[i] = current[i];
            current[i] = next;
            next_norm += bell[i] * next * next;
        }
        ratio = next_norm / norm;
        norm = next_norm;
        factorial *= degree;
    }
    for (size_t i = 0; i < count; i++)
        bell[i] *= current[i] * factorial / norm;
}

double *derivative_weights(double sigma, int order, int radius)
{
    bool narrow = is_too_narrow(sigma, order);
    double *weights = sample_bell(sigma, radius, narrow ? radius - least_radius(order) : radius);
    if (narrow)
        take_differences(weights, 2 * radius + 1, order);
    else
        times_polynomial(weights, radius, order);
    return weights;
}
