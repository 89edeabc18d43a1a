#include "feature/edges_bands.h"

#include <math.h>

const char *const edge_method_names[] = { "canny", "laplace", NULL };

static const double LOW_OF_HIGH = 0.4;

/* Where an even slope begins, the gradient's last rise is the kernel's outermost weight. */
static double least_sharpness(double sigma, int radius)
{
    const double softest = 8; /* an edge's own blur, in sigmas */
    double outermost = derivative_weights(sigma, 1, radius)[2 * (size_t)radius];
    return fmax(1 / pow(softest * fmax(sigma, 1), 2), fmin(1.3 * outermost, 0.04));
}

static struct gradient_gains measure_gains(double sigma, int radius)
{
    const double *slope = derivative_weights(sigma, 1, radius);
    const double *bell = derivative_weights(sigma, 0, radius);
    double step = 0, slope_power = 0, bell_power = 0;
    for (int i = 0; i <= 2 * radius; i++) {
        step += MAX(slope[i], 0);
        slope_power += slope[i] * slope[i];
        bell_power += bell[i] * bell[i];
    }
    return (struct gradient_gains){ step, sqrt(slope_power * bell_power) };
}

struct source *find_edges(struct source *picture, const struct edge_settings *settings)
{
    bool canny = settings->method == EDGES_CANNY;
    double sigma = settings->sigma;
    /* Finding a ridge takes less accuracy than finding a zero, and a short kernel is quicker. */
    double reach = canny && sigma < 4 ? 2.8 : 4;
    struct edge_plan plan = {
        .method = settings->method,
        .terms = { .count = canny ? 2 : 4,
                   .orders = { { 1, 0 }, { 0, 1 }, { 2, 0 }, { 0, 2 } },
                   .sigma = sigma,
                   .radius = MAX((int)ceil(reach * sigma), 1) },
    };
    plan.sharpness = (float)least_sharpness(sigma, plan.terms.radius);
    check_holdable(image_name(&picture->info), &picture->info);
    struct gradient_gains gains = measure_gains(sigma, plan.terms.radius);
    double high = settings->high * gains.step, low = settings->low * gains.step;
    if (isnan(high) && isnan(low)) {
        source_keep(picture);
        high = choose_edge_threshold(picture, plan.terms, gains);
    }
    high = isnan(high) ? low / LOW_OF_HIGH : high;
    low = isnan(low) ? high * LOW_OF_HIGH : low;
    plan.high = (float)(high * high);
    plan.low = (float)(low * low);

    struct stage stage = derivative_stage(picture, &plan.terms, 1);
    plan.map = hysteresis_new(picture->info.width, picture->info.height);
    stage.run = ISA_PICK(mark_edges_band);
    stage.state = &plan;
    stage.costly = row_samples(&stage.info) * stage.info.height > 1 << 16;
    source_scan(stage);
    return hysteresis_mask(&plan.map, &picture->info, stage.band_rows);
}
