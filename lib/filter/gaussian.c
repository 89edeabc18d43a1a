/* Gaussian blur at a cost that does not grow with sigma.
 *
 * A narrow Gaussian is summed directly. A wide one has no fine detail to keep, so the image is
 * reduced by a whole factor k with a cubic B-spline, blurred there, and enlarged with the same
 * spline. In reduced pixels the two splines add a variance of 2/3 and a fourth cumulant of -1/15;
 * the middle kernel takes both away, the second by a Gram-Charlier term. What remains is
 * aliasing, which for a reduced sigma s peaks near 2e-3 / s^4 of the signal's amplitude. */
#include "filter/gaussian_derivative.h"
#include "filter/mixing.h"
#include "filter/smooth.h"

#include <math.h>

struct accuracy {
    double reach;         /* kernel radius, in sigmas */
    double reduced_sigma; /* the least that is left after reduction */
};

/* Errors stay under a quarter of an 8-bit level, or near one 16-bit level. */
static const struct accuracy FOR_BYTES = { 3, 1.5 }, FOR_FINER = { 4.5, 3 };

static double bell(const struct axis *axis, double distance)
{
    double sigma = axis->parameters[0], cumulant = axis->parameters[1];
    double z2 = distance * distance / (sigma * sigma);
    return exp(-z2 / 2) * (1 + cumulant / (24 * pow(sigma, 4)) * (z2 * z2 - 6 * z2 + 3));
}

static double cubic_spline(const struct axis *axis, double distance)
{
    double t = fabs(distance) * 2 / axis->radius;
    return t < 1 ? 4 + t * t * (3 * t - 6) : (2 - t) * (2 - t) * (2 - t);
}

struct axis gaussian_axis(int size, double sigma, int radius, enum edge edge)
{
    return (struct axis){ .size = size,
                          .step = 1,
                          .radius = radius,
                          .kernel = bell,
                          .parameters = { fmax(sigma, 1e-3) },
                          .edge = edge };
}

static const double SPLINE_CUMULANT = -1.0 / 15;

struct reduction {
    struct axis down, blur, up;
};

/* The reduced grid runs past the image, so that only the first step meets the edge rule. */
static struct reduction reduce(int size, double sigma, int factor, double reach, enum edge edge)
{
    enum { SPLINE_RADIUS = 2 };
    double rest = sqrt(pow(sigma / factor, 2) - 2.0 / 3);
    int radius = (int)ceil((reach + 0.5) * rest);
    int blurred = divide_up(size - 1, factor) + 1 + 2 * SPLINE_RADIUS;
    double overhang = ((blurred - 1.0) * factor - (size - 1)) / 2; /* equal at both ends */
    struct reduction steps = {
        .down = { .size = blurred + 2 * radius,
                  .origin = -overhang - radius * factor,
                  .step = factor,
                  .radius = SPLINE_RADIUS * factor,
                  .kernel = cubic_spline,
                  .edge = edge },
        .blur = gaussian_axis(blurred, rest, radius, EDGE_CLAMP),
        .up = { .size = size,
                .origin = overhang / factor,
                .step = 1.0 / factor,
                .radius = SPLINE_RADIUS,
                .kernel = cubic_spline,
                .edge = EDGE_CLAMP },
    };
    steps.blur.origin = radius;
    steps.blur.parameters[1] = -SPLINE_CUMULANT;
    return steps;
}

struct gaussian {
    double sigma;
    enum edge edge;
    struct accuracy accuracy;
    int radius; /* of a direct sum; 0 leaves it to the accuracy */
};

static struct source *blur(struct source *in, int depth, const void *context)
{
    const struct gaussian *gaussian = context;
    double sigma = gaussian->sigma;
    enum edge edge = gaussian->edge;
    struct accuracy accuracy = gaussian->accuracy;
    int width = in->info.width, height = in->info.height;
    int factor = (int)(sigma / accuracy.reduced_sigma);
    if (factor < 2 || gaussian->radius) {
        int radius = gaussian->radius ? gaussian->radius : (int)ceil(accuracy.reach * sigma);
        return resample(in, gaussian_axis(width, sigma, radius, edge),
                        gaussian_axis(height, sigma, radius, edge), depth);
    }
    struct reduction x = reduce(width, sigma, factor, accuracy.reach, edge);
    struct reduction y = reduce(height, sigma, factor, accuracy.reach, edge);
    struct source *small = resample(in, x.down, y.down, DEPTH_FLOAT);
    return resample(resample(small, x.blur, y.blur, DEPTH_FLOAT), x.up, y.up, depth);
}

static struct accuracy accuracy_for(int depth)
{
    return depth != DEPTH_FLOAT && depth <= UINT8_MAX ? FOR_BYTES : FOR_FINER;
}

struct source *gaussian_filter(struct source *in, double sigma, enum edge edge, int depth)
{
    return blur(in, depth, &(struct gaussian){ sigma, edge, accuracy_for(depth), 0 });
}

struct source *smooth_gaussian(struct source *in, double sigma, enum edge edge)
{
    return smooth_gaussian_within(in, sigma, 0, edge);
}

struct source *smooth_gaussian_within(struct source *in, double sigma, int radius, enum edge edge)
{
    return mix(in, MIX_STORED, blur,
               &(struct gaussian){ sigma, edge, accuracy_for(image_depth(&in->info)), radius });
}

static struct axis derivative_axis(int size, double sigma, int order, int radius, enum edge edge)
{
    return listed_axis(size, 2 * radius + 1, radius, derivative_weights(sigma, order, radius), 1, 1,
                       edge);
}

/* The Gram-Charlier term is a derivative four orders higher. */
static struct reduction reduce_derivative(int size, double sigma, int order, int factor,
                                          enum edge edge)
{
    struct reduction steps = reduce(size, sigma, factor, FOR_FINER.reach + order / 2.0, edge);
    double rest = steps.blur.parameters[0];
    int radius = (int)steps.blur.radius;
    double *weights = derivative_weights(rest, order, radius);
    const double *higher = derivative_weights(rest, order + 4, radius);
    for (int i = 0; i <= 2 * radius; i++)
        weights[i] -= SPLINE_CUMULANT / 24 * higher[i];
    steps.blur = listed_axis(steps.blur.size, 2 * radius + 1, 0, weights, 1, pow(factor, -order),
                             EDGE_CLAMP);
    return steps;
}

struct source *gaussian_derivative(struct source *in, int depth, const void *context)
{
    const struct derivative *derivative = context;
    int width = in->info.width, height = in->info.height;
    int order = MAX(derivative->order_x, derivative->order_y);
    double sigma = derivative->sigma;
    enum edge edge = derivative->edge;
    int factor = (int)(sigma / (FOR_FINER.reduced_sigma + order / 2.0));
    if (factor < 2) {
        int radius = derivative->radius ? derivative->radius : derivative_radius(sigma, order);
        return resample(in, derivative_axis(width, sigma, derivative->order_x, radius, edge),
                        derivative_axis(height, sigma, derivative->order_y, radius, edge), depth);
    }
    struct reduction x = reduce_derivative(width, sigma, derivative->order_x, factor, edge);
    struct reduction y = reduce_derivative(height, sigma, derivative->order_y, factor, edge);
    struct source *small = resample(in, x.down, y.down, DEPTH_FLOAT);
    return resample(resample(small, x.blur, y.blur, DEPTH_FLOAT), x.up, y.up, depth);
}
