#include "feature/fit_trust.h"

#include "base/memory.h"
#include "base/random.h"
#include "geometry/lens.h"
#include "math/matrix3.h"

/* From each picture's pixels to the units of the search. */
struct units {
    double from_pixels[2][3][3];
    double pixels; /* in one unit */
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* By quartiles, which a wild outlier cannot move. One scale keeps a translation a translation. */
static struct units centered_units(const struct point_pair *pairs, size_t count)
{
    enum { SAMPLES = 101 };
    double values[4][SAMPLES];
    struct units units = { .pixels = 1 };
    for (size_t i = 0; i < SAMPLES; i++) {
        const struct point_pair *pair = &pairs[i * count / SAMPLES];
        values[0][i] = pair->x1, values[1][i] = pair->y1;
        values[2][i] = pair->x2, values[3][i] = pair->y2;
    }
    for (int k = 0; k < 4; k++) {
        qsort(values[k], SAMPLES, sizeof(double), by_value);
        units.pixels += (values[k][3 * SAMPLES / 4] - values[k][SAMPLES / 4]) / 4;
    }
    for (int k = 0; k < 4; k++) {
        double(*m)[3] = units.from_pixels[k / 2];
        m[k % 2][k % 2] = 1 / units.pixels;
        m[k % 2][2] = -values[k][SAMPLES / 2] / units.pixels;
        m[2][2] = 1;
    }
    return units;
}

static struct units ray_units(const struct camera *const cameras[2])
{
    struct units units = { 0 };
    for (int i = 0; i < 2; i++) {
        invert3x3(units.from_pixels[i], cameras[i]->K);
        units.pixels += (cameras[i]->K[0][0] + cameras[i]->K[1][1]) / 4;
    }
    return units;
}

static struct point_pair in_units(struct point_pair pair, const struct units *units,
                                  const struct fit_settings *settings)
{
    double pixels[2][3] = { { pair.x1, pair.y1, 1 }, { pair.x2, pair.y2, 1 } }, moved[2][3];
    for (int i = 0; i < 2; i++) {
        if (settings->kind == MODEL_ESSENTIAL && camera_distorts(settings->cameras[i]))
            lens_undistort(settings->cameras[i], pixels[i]);
        apply3x3(moved[i], units->from_pixels[i], pixels[i]);
    }
    return (struct point_pair){ moved[0][0], moved[0][1], moved[1][0], moved[1][1] };
}

static void put_in_pixels(double m[3][3], const struct model *model, const struct units *units)
{
    double second[3][3];
    memcpy(m, model->m, sizeof model->m);
    if (model->kind == MODEL_ESSENTIAL)
        return;
    if (model->kind == MODEL_FUNDAMENTAL)
        transpose3x3(second, units->from_pixels[1]);
    else
        invert3x3(second, units->from_pixels[1]);
    chain3x3(m, second, m, units->from_pixels[0]);
    bool by_corner = model->kind != MODEL_FUNDAMENTAL && fabs(m[2][2]) > 1e-12 * norm3x3(m);
    double divisor = by_corner ? fabs(m[2][2]) : norm3x3(m);
    for (int k = 0; k < 9; k++)
        m[k / 3][k % 3] /= divisor;
    if (model->kind == MODEL_TRANSLATION) /* free of rounding */
        m[0][0] = m[1][1] = 1;
}

static uint32_t *shuffled_places(size_t count, uint64_t key)
{
    uint32_t *places = xcalloc(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_below(random_bits(key, i), i + 1);
        places[i] = places[other];
        places[other] = i;
    }
    return places;
}

static enum verdict search_and_judge(struct search *search, const struct fit_settings *settings)
{
    enum model_kind kind = settings->kind;
    if (lacks_spread(search->pairs, kind, search->threshold, 0))
        return FIT_COLLINEAR;
    int usual_samples = kind == MODEL_ESSENTIAL ? 20000 : 200000;
    search_samples(search, kind, settings->max_samples ? settings->max_samples : usual_samples);
    bool planar = is_epipolar(kind) && rests_on_plane(search, kind);
    search_polish(search);
    if (!search->inliers)
        return planar ? FIT_PLANAR : FIT_CHANCE;
    struct pair_list inliers = select_pairs(search->pairs, &search->best, search->threshold, true);
    bool enough = settings->min_inliers ? inliers.count >= (size_t)settings->min_inliers
                                        : beats_chance(search, inliers);
    int strays = settings->min_inliers ? 0 : model_sample_size(kind);
    bool narrow = enough && lacks_spread(inliers, kind, search->threshold, strays);
    free(inliers.items);
    return !enough ? FIT_CHANCE : narrow ? FIT_COLLINEAR : planar ? FIT_PLANAR : FIT_GOOD;
}

static void measure_inliers(struct fit *fit, const struct search *search, bool *is_inlier)
{
    double *errors = xmalloc(search->pairs.count * sizeof *errors), sum = 0;
    ISA_PICK(model_errors)
    (errors, &search->best, search->pairs.items, search->pairs.count, search->threshold);
    for (size_t i = 0; i < search->pairs.count; i++) {
        double error = errors[search->by_rank[i]];
        if (!(error < search->threshold * search->threshold))
            continue;
        fit->inliers++;
        sum += error;
        if (is_inlier)
            is_inlier[i] = true;
    }
    fit->rms = sqrt(sum / (double)fit->inliers);
    free(errors);
}

struct fit fit_model(const struct point_pair *pairs, size_t count,
                     const struct fit_settings *settings, bool *is_inlier)
{
    enum model_kind kind = settings->kind;
    if (is_inlier)
        memset(is_inlier, 0, count * sizeof *is_inlier);
    if (count < (size_t)model_sample_size(kind))
        return (struct fit){ .verdict = FIT_TOO_FEW };
    struct units units =
        kind == MODEL_ESSENTIAL ? ray_units(settings->cameras) : centered_units(pairs, count);
    double threshold = settings->threshold > 0 ? settings->threshold : is_epipolar(kind) ? 1.5 : 3;
    uint32_t *places = shuffled_places(count, random_key(settings->seed, 0));
    struct search search = { .pairs = { xmalloc(count * sizeof *pairs), count },
                             .by_rank = places,
                             .threshold = threshold / units.pixels,
                             .key = random_key(settings->seed, 1),
                             .shunned = settings->shunned };
    for (size_t i = 0; i < count; i++)
        search.pairs.items[places[i]] = in_units(pairs[i], &units, settings);
    struct fit fit = { .verdict = search_and_judge(&search, settings) };
    if (search.inliers) {
        measure_inliers(&fit, &search, is_inlier);
        fit.rms *= units.pixels;
        if (kind == MODEL_ESSENTIAL)
            fit.pose = search.best.pose;
        put_in_pixels(fit.matrix, &search.best, &units);
    }
    free(search.pairs.items);
    free(places);
    return fit;
}
