/* What the matches of two views are worth. */
#include "recon/sfm_links.h"

#include "geometry/similarity.h"
#include "geometry/triangulate.h"
#include "math/least_squares.h"
#include "math/matrix3.h"
#include "math/ranking.h"

enum { SAMPLES = 48, MOST_TRIALS = 4000 };

struct point_pair *sfm_link_pixels(const struct sfm *sfm, const struct sfm_link *link)
{
    struct point_pair *pixels = xmalloc(link->matches.count * sizeof *pixels);
    for (int i = 0; i < link->matches.count; i++) {
        const int *pair = link->matches.pairs[i];
        const struct keypoint *a = &sfm->views.items[link->views[0]].photo.points[pair[0]];
        const struct keypoint *b = &sfm->views.items[link->views[1]].photo.points[pair[1]];
        pixels[i] = (struct point_pair){ a->x, a->y, b->x, b->y };
    }
    return pixels;
}

/* The second view as a turn of the first, with whatever is unknown of the lens left free. */
struct turn_fit {
    double rays[2][SAMPLES][3];
    int count;
    double start[3][3], focal;
    double leeway; /* of the focal length's logarithm; 0 if the lens is known */
    bool zooms;
};

enum { TURN_FOCAL = 3, TURN_ZOOM, TURN_BEND, TURN_PARAMETERS };

static void turn_residuals(void *context, int block, const double *parameters, double *out)
{
    (void)block;
    const struct turn_fit *fit = context;
    double step[3][3], turn[3][3];
    rotation_about(step, parameters);
    multiply3x3(turn, step, fit->start);
    double first = exp(fit->leeway * tanh(parameters[TURN_FOCAL]));
    double second = first * (fit->zooms ? exp(parameters[TURN_ZOOM]) : 1);
    double bend = fit->leeway > 0 ? 0.5 * tanh(parameters[TURN_BEND]) / (first * first) : 0;
    for (int i = 0; i < fit->count; i++) {
        const double *a = fit->rays[0][i], *b = fit->rays[1][i];
        double turned[3], gain = 1 + bend * (b[0] * b[0] + b[1] * b[1]);
        apply3x3(turned, turn,
                 (double[]){ a[0], a[1], first * (1 + bend * (a[0] * a[0] + a[1] * a[1])) });
        for (int k = 0; k < 2; k++)
            out[2 * i + k] = fit->focal * (second * gain * turned[k] / turned[2] - b[k]);
    }
}

static double measure_parallax(const struct sfm *sfm, const struct sfm_link *link,
                               const struct point_pair *inliers)
{
    const struct sfm_view *a = &sfm->views.items[link->views[0]];
    const struct sfm_view *b = &sfm->views.items[link->views[1]];
    struct turn_fit fit = { .count = MIN(link->inliers, SAMPLES),
                            .focal = b->camera.K[0][0] / b->photo.pixel,
                            .leeway = a->lens_known && b->lens_known ? 0
                                      : a->stated_focal > 0          ? 0.2
                                                                     : 1.7 };
    fit.zooms = fit.leeway > 0 && (sfm->settings.lens != SFM_LENS_SHARED || a->lens != b->lens);
    double both_ways[2][2 * SAMPLES][3], residuals[2 * SAMPLES],
        parameters[TURN_PARAMETERS] = { 0 };
    for (int i = 0; i < fit.count; i++) {
        const struct point_pair *pair = &inliers[i * link->inliers / fit.count];
        pixel_ray(&a->camera, (double[]){ pair->x1, pair->y1 }, fit.rays[0][i]);
        pixel_ray(&b->camera, (double[]){ pair->x2, pair->y2 }, fit.rays[1][i]);
        for (int k = 0; k < 6; k++) {
            double *part = &fit.rays[k / 3][i][k % 3];
            *part = isnan(*part) ? 0 : *part;
            both_ways[k / 3][2 * i + 1][k % 3] = -(both_ways[k / 3][2 * i][k % 3] = *part);
        }
    }
    struct similarity start;
    similarity_of_points(&start, both_ways[0], both_ways[1], 2 * (size_t)fit.count, true);
    memcpy(fit.start, start.R, sizeof fit.start);
    struct residual_block block = { fit.count, TURN_PARAMETERS, { 0, 1, 2, 3, 4, 5 } };
    minimize_squares(&(struct least_squares){ TURN_PARAMETERS, 1, &block, 2, turn_residuals, &fit,
                                              .robust_scale = 4, .max_steps = 25 },
                     parameters);
    turn_residuals(&fit, 0, parameters, residuals);
    float misses[SAMPLES];
    for (int i = 0; i < fit.count; i++)
        misses[i] = (float)fmin(hypot(residuals[2 * i], residuals[2 * i + 1]), 1e6);
    return quantile_of(misses, fit.count, 0.75);
}

static void put_inliers_first(struct sfm_link *link, struct point_pair *pixels,
                              const bool *is_inlier)
{
    for (int i = 0; i < link->matches.count; i++) {
        if (!is_inlier[i])
            continue;
        int pair[2];
        memcpy(pair, link->matches.pairs[i], sizeof pair);
        memmove(link->matches.pairs[i], link->matches.pairs[link->inliers], sizeof pair);
        memcpy(link->matches.pairs[link->inliers], pair, sizeof pair);
        pixels[link->inliers++] = pixels[i];
    }
}

void sfm_verify_link(const struct sfm *sfm, struct sfm_link *link)
{
    int count = link->matches.count;
    if (count < LEAST_LINK)
        return;
    struct point_pair *pixels = sfm_link_pixels(sfm, link);
    bool *is_inlier = xmalloc(count);
    struct fit_settings settings = { MODEL_FUNDAMENTAL,
                                     sfm->views.items[link->views[0]].photo.pixel +
                                         sfm->views.items[link->views[1]].photo.pixel,
                                     .max_samples = MOST_TRIALS, .seed = sfm->settings.seed };
    struct fit fit = fit_model(pixels, count, &settings, is_inlier);
    if (fit.verdict == FIT_PLANAR && 2 * fit.inliers < (size_t)count) {
        settings.kind = MODEL_HOMOGRAPHY;
        settings.threshold *= 2;
        fit = fit_model(pixels, count, &settings, is_inlier);
    }
    /* The fit's own test is strict with few matches. A lesser link may help to place a view, which
     * checks it again, but cannot start a model. */
    double excess = (double)fit.inliers - LEAST_LINK;
    bool sure = fit.verdict == FIT_GOOD || fit.verdict == FIT_PLANAR ||
                (fit.verdict == FIT_CHANCE && excess > 0.6 * count);
    if (excess >= (sure ? 0 : 0.2 * count))
        put_inliers_first(link, pixels, is_inlier);
    link->sure = sure && link->inliers;
    if (link->sure) {
        /* Noise alone leaves about this much. */
        double noise = 2.5 * fit.rms / sfm->views.items[link->views[1]].photo.pixel;
        link->parallax = fmax(measure_parallax(sfm, link, pixels) - noise, 0);
    }
    free(is_inlier);
    free(pixels);
}
