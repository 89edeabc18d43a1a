#include "feature/fit_trust.h"

#include "base/memory.h"
#include "base/random.h"
#include "math/matrix3.h"

/* How often unrelated input may be taken for a model, if its pairs are independent. */
#define FALSE_ALARMS 1e-3

static double log_choose(double n, double k)
{
    int sign;
    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

/* The a contrario test of Moisan and Stival: the samples that could be drawn, times the chance
 * that so many of the other pairs agree with one. */
static bool is_significant(double count, double agreeing, int sample, double chance)
{
    return agreeing > sample && log(count - sample) + log_choose(count, agreeing) +
                                        log_choose(agreeing, sample) +
                                        (agreeing - sample) * log(chance) <
                                    log(FALSE_ALARMS);
}

/* In how many of the two pictures the points are within `reach`. */
static int sides_near(const struct point_pair *a, const struct point_pair *b, double reach)
{
    return (fabs(a->x1 - b->x1) < reach && fabs(a->y1 - b->y1) < reach) +
           (fabs(a->x2 - b->x2) < reach && fabs(a->y2 - b->y2) < reach);
}

/* One spot often matches several times over, at other scales and angles, and is one witness. */
static double count_witnesses(struct pair_list pairs, double reach)
{
    enum { EXAMINED = 256 };
    size_t examined = MIN(pairs.count, EXAMINED), kept[EXAMINED], count = 0;
    for (size_t i = 0; i < examined; i++) {
        size_t k = 0;
        while (k < count && !sides_near(&pairs.items[kept[k]], &pairs.items[i], reach))
            k++;
        if (k == count)
            kept[count++] = i;
    }
    return floor((double)count * (double)pairs.count / (double)MAX(examined, 1));
}

static double chance_by_area(const struct search *search)
{
    double low[2] = { INFINITY, INFINITY }, high[2] = { -INFINITY, -INFINITY };
    for (size_t i = 0; i < search->pairs.count; i++)
        for (int k = 0; k < 2; k++) {
            double value = k ? search->pairs.items[i].y2 : search->pairs.items[i].x2;
            low[k] = fmin(low[k], value);
            high[k] = fmax(high[k], value);
        }
    double reach = search->threshold;
    double width = high[0] - low[0] + 2 * reach, height = high[1] - low[1] + 2 * reach;
    double area = is_epipolar(search->best.kind) ? 2 * M_SQRT2 * reach * hypot(width, height)
                                                 : M_PI * reach * reach;
    return area / (width * height);
}

/* How often a point agrees with another's partner. Clustered points do far more than even ones. */
static double chance_by_swapping(const struct search *search)
{
    size_t count = search->pairs.count, trials = MIN(count * (count - 1), 20000), agreeing = 0;
    for (size_t i = 0; i < trials; i++) {
        const struct point_pair *a = &search->pairs.items[i % count];
        const struct point_pair *b = &search->pairs.items[(i + 1 + i / count) % count];
        double error;
        ISA_PICK(model_errors)
        (&error, &search->best, &(struct point_pair){ a->x1, a->y1, b->x2, b->y2 }, 1,
         search->threshold);
        agreeing += error < search->threshold * search->threshold &&
                    sides_near(a, b, 2 * search->threshold) < 2;
    }
    return (double)agreeing / (double)MAX(trials, 1);
}

bool beats_chance(const struct search *search, struct pair_list inliers)
{
    enum model_kind kind = search->best.kind;
    double witnesses = count_witnesses(inliers, (is_epipolar(kind) ? 6 : 3) * search->threshold);
    return is_significant((double)(search->pairs.count - inliers.count) + witnesses, witnesses,
                          model_sample_size(kind),
                          fmax(chance_by_area(search), chance_by_swapping(search)));
}

static void point_of(double out[3], struct pair_list pairs, size_t index, int side)
{
    const struct point_pair *pair = &pairs.items[index % pairs.count];
    out[0] = side ? pair->x2 : pair->x1;
    out[1] = side ? pair->y2 : pair->y1;
    out[2] = 1;
}

/* Counts up to `enough` points off the line through two of them, or away from the first. */
static int count_away(struct pair_list pairs, int side, size_t first, size_t second, bool by_line,
                      double threshold, int enough)
{
    double a[3], b[3], line[3], point[3];
    point_of(a, pairs, first, side);
    point_of(b, pairs, second, side);
    cross3(line, a, b);
    double length = hypot(line[0], line[1]);
    int count = 0;
    for (size_t i = 0; i < pairs.count && count < enough; i++) {
        point_of(point, pairs, i, side);
        count += (by_line && length > 0 ? fabs(dot3(line, point)) / length
                                        : hypot(point[0] - a[0], point[1] - a[1])) > threshold;
    }
    return count;
}

bool lacks_spread(struct pair_list pairs, enum model_kind kind, double threshold, int strays)
{
    int size = model_sample_size(kind);
    /* Any few points lie on a line but for some strays. */
    strays = MIN(strays, ((int)MIN(pairs.count, 1000) - size) / 2);
    strays = MAX(strays, kind == MODEL_HOMOGRAPHY);
    for (size_t trial = 0; kind != MODEL_TRANSLATION && trial < 128; trial++)
        if (count_away(pairs, (int)(trial % 2), trial / 2 % 8, 1 + trial / 2 % 8 + trial / 16,
                       kind != MODEL_SIMILARITY, threshold, strays + 1) <= strays)
            return true;
    return false;
}

/* Each pair off a plane lies on a line through the epipole with its image under the plane. */
static void parallax_line(double line[3], const struct model *plane, const struct point_pair *pair)
{
    double moved[3];
    apply3x3(moved, plane->m, (double[]){ pair->x1, pair->y1, 1 });
    cross3(line, moved, (double[]){ pair->x2, pair->y2, 1 });
}

static void search_parallax(struct search *search, const struct model *plane, struct pair_list off)
{
    uint64_t key = random_key(search->key, UINT32_MAX);
    for (uint32_t trial = 0; trial < MIN(off.count * off.count, 1000); trial++) {
        double lines[2][3], epipole[3], cross[3][3];
        for (uint32_t k = 0; k < 2; k++)
            parallax_line(lines[k], plane,
                          &off.items[random_below(random_bits(key, 2 * trial + k), off.count)]);
        cross3(epipole, lines[0], lines[1]);
        if (!(normalize3(epipole) > 1e-14))
            continue;
        struct model model = { .kind = MODEL_FUNDAMENTAL };
        cross_matrix(cross, epipole);
        multiply3x3(model.m, cross, plane->m);
        search_offer(search, &model);
    }
}

/* A pair that misses the plane by little agrees with most epipoles, and proves little. */
static bool shows_depth(const struct search *search, const struct model *plane,
                        struct pair_list off)
{
    struct pair_list agreeing = select_pairs(off, &search->best, search->threshold, true);
    double witnesses = count_witnesses(agreeing, 6 * search->threshold), chance = 0;
    double count = (double)(off.count - agreeing.count) + witnesses;
    free(agreeing.items);
    for (size_t i = 0; i < off.count; i++) {
        double error;
        ISA_PICK(model_errors)(&error, plane, &off.items[i], 1, search->threshold);
        chance += M_2_PI * asin(fmin(M_SQRT2 * search->threshold / sqrt(error), 1));
    }
    return witnesses > 0.02 * (double)search->inliers &&
           is_significant(count, witnesses, 2, chance / (double)off.count + 1e-4);
}

/* Known cameras see a plane in at most two ways, and often only one has it all in front. */
static bool has_rival(const struct search *search, struct pair_list inliers)
{
    inliers.count = MIN(inliers.count, 500);
    struct search rival = { .pairs = inliers,
                            .threshold = search->threshold,
                            .key = search->key,
                            .shunned = search->best.pose.t };
    search_samples(&rival, MODEL_ESSENTIAL, 500);
    return (double)rival.inliers > 0.92 * (double)inliers.count;
}

bool rests_on_plane(struct search *search, enum model_kind kind)
{
    /* Exact points on a plane give no model at all. */
    struct search plane = { .pairs = select_pairs(search->pairs, &search->best,
                                                  search->inliers ? search->threshold : 0,
                                                  search->inliers > 0),
                            .threshold = 2 * search->threshold,
                            .key = search->key };
    search_samples(&plane, MODEL_HOMOGRAPHY, 200);
    bool rests = plane.inliers > 5 && 2 * plane.inliers > plane.pairs.count;
    if (rests) {
        search_polish(&plane);
        struct pair_list off = select_pairs(search->pairs, &plane.best, plane.threshold, false);
        if (kind == MODEL_FUNDAMENTAL)
            search_parallax(search, &plane.best, off);
        rests = !search->inliers || (!shows_depth(search, &plane.best, off) &&
                                     (kind == MODEL_FUNDAMENTAL || has_rival(search, plane.pairs)));
        free(off.items);
    }
    free(plane.pairs.items);
    return rests;
}
