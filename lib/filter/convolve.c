#include "filter/convolve.h"

#include "color/convert.h"
#include "filter/convolve_routes.h"
#include "filter/resample.h"
#include "filter/signed_mixing.h"

#include <math.h>

const char *const route_names[] = { "auto", "separable", "direct", "fourier", NULL };

/* If there are factors, they are the row and the column through the largest weight. */
struct factors {
    const double *row, *column;
    double pivot;
};

static struct factors find_factors(const struct weights *weights)
{
    size_t largest = 0;
    for (size_t i = 0; i < weight_count(weights); i++)
        if (fabs(weights->values[i]) > fabs(weights->values[largest]))
            largest = i;
    size_t x = largest % weights->width;
    double pivot = weights->values[largest];
    return (struct factors){ weights->values + (largest - x), weights->values + x,
                             pivot ? pivot : 1 };
}

bool weights_are_separable(const struct weights *weights)
{
    struct factors factors = find_factors(weights);
    size_t width = weights->width;
    double error = 0, size = 0;
    for (size_t first = 0; first < weight_count(weights); first += width) {
        for (size_t x = 0; x < width; x++) {
            double weight = weights->values[first + x];
            error += fabs(weight - factors.column[first] / factors.pivot * factors.row[x]);
            size += fabs(weight);
        }
    }
    return error <= 3e-7 * size; /* what floats would lose anyway */
}

static struct source *correlate_separably(struct source *in, const struct correlation *correlation,
                                          int depth)
{
    const struct weights *weights = &correlation->weights;
    struct factors factors = find_factors(weights);
    struct weight_sums sums = weights_sum(weights);
    struct axis x = listed_axis(in->info.width, weights->width, weights->origin_x, factors.row, 1,
                                1, correlation->edge);
    struct axis y = listed_axis(in->info.height, weights->height, weights->origin_y, factors.column,
                                weights->width, 1 / factors.pivot, correlation->edge);
    /* resample needs sums that fit an int before it clips them. */
    bool is_huge = (sums.positive + sums.negative) * depth > INT32_MAX / 2.0;
    return scale_colors(resample(in, x, y, is_huge ? DEPTH_FLOAT : depth), 1, 0, depth);
}

static enum route choose_route(const struct image_info *info, const struct correlation *correlation,
                               int depth)
{
    const struct weights *weights = &correlation->weights;
    if (correlation->route != ROUTE_AUTO)
        return correlation->route;
    double direct = direct_cost(info, weights, depth), fourier = fourier_cost(info, weights);
    double separable = weights->width + weights->height + 12;
    if (separable < MIN(direct, fourier) && weights_are_separable(weights))
        return ROUTE_SEPARABLE;
    return direct <= fourier ? ROUTE_DIRECT : ROUTE_FOURIER;
}

/* A mix_fn. */
static struct source *correlate_plainly(struct source *in, int depth, const void *context)
{
    const struct correlation *correlation = context;
    enum route route = choose_route(&in->info, correlation, depth);
    if (route == ROUTE_DIRECT)
        return correlate_directly(in, correlation, depth);
    int first_depth = correlation->offset ? DEPTH_FLOAT : depth;
    struct source *sums = route == ROUTE_SEPARABLE
                              ? correlate_separably(in, correlation, first_depth)
                              : correlate_by_fourier(in, correlation, first_depth);
    return scale_colors(sums, 1, correlation->offset, depth);
}

/* The kernel's sum is a gain for the colours alone. */
static struct source *blur(struct source *in, struct correlation correlation, double sum, int depth)
{
    struct weights *weights = &correlation.weights;
    size_t bytes = weight_count(weights) * sizeof(double);
    double offset = correlation.offset;
    correlation.offset = 0;
    weights->values = memcpy(frame_alloc(bytes), weights->values, bytes);
    weights_scale(weights, 1 / sum);
    if ((float)sum != 1 || offset != 0 || depth != image_depth(&in->info))
        in = convert_depth(in, DEPTH_FLOAT);
    bool moves = weights->values[weights->origin_y * weights->width + weights->origin_x] < 1e-5;
    struct source *out = mix(in, moves ? MIX_MOVES : MIX_STORED, correlate_plainly, &correlation);
    return scale_colors(out, sum, offset, depth);
}

struct source *correlate(struct source *in, const struct correlation *correlation, int depth)
{
    struct image_info info = with_depth(mixed_info(in), depth);
    if (in->info.type != SAMPLE_FLOAT && !in->info.alpha) {
        struct source *out = correlate_plainly(in, depth, correlation);
        out->info = info;
        return out;
    }
    struct weight_sums sums = weights_sum(&correlation->weights);
    if (sums.negative == 0 && sums.total > 0)
        return blur(in, *correlation, sums.total, depth);
    struct correlation bare = *correlation;
    bare.offset = 0;
    return mix_signed(in, correlation->offset, depth, correlate_plainly, &bare);
}
