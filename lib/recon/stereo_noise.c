#include "recon/stereo_noise.h"

#include "filter/noise_level.h"
#include "filter/smooth.h"
#include "math/ranking.h"

#include <math.h>

static const double HARMLESS = 2; /* all noise here is a standard deviation, in bytes */

static void search_with(struct stereo_search *search, struct padded_plane blurred[2], double noise)
{
    search->stiffness = (uint8_t)fmin(search->stiffness + 8 * fmax(noise - 1, 0), MOST_STIFFNESS);
    for (int view = 0; view < 2 && noise > HARMLESS; view++) {
        const struct padded_plane **plane = view ? search->pair.second : search->pair.first;
        double sigma = fmin(0.3 + 0.2 * (noise - HARMLESS), 2);
        padded_plane_free(&blurred[view]);
        blurred[view] = plane_from_source(smooth_gaussian(plane_source(*plane), sigma, EDGE_CLAMP));
        blurred[view].may_be_unknown = (*plane)->may_be_unknown;
        *plane = &blurred[view];
    }
    search_disparities(search);
}

/* From what the views do not share at matches of whole pixels. Infinite if those are too few. */
static double noise_between(const struct flow_level *pair, const struct padded_plane *matches)
{
    int step = MAX((int)sqrt((double)matches->width * matches->height / 4000), 1);
    LIST(float) misses = { 0 };
    for (int y = step / 2; y < matches->height; y += step) {
        for (int x = 0; x < matches->width; x += step) {
            float there = x - plane_row(matches, y)[x], whole = rintf(there);
            if (!(fabsf(there - whole) < 0.2F && whole >= 0 && whole < matches->width))
                continue;
            const float *left = plane_row(pair->first[0], y) + x;
            const float *right = plane_row(pair->second[0], y) + (int)whole;
            float miss = (left[1] - *left) * pair->gain[0] - (right[1] - *right) * pair->gain[1];
            if (!isnan(miss))
                *LIST_ADD(misses) = fabsf(miss);
        }
    }
    /* Each holds the noise of four pixels, so their median is 2 * 0.6745 deviations. */
    double noise =
        misses.count < 50 ? INFINITY : quantile_of(misses.items, misses.count, 0.5) / 1.35;
    free(misses.items);
    return noise;
}

void search_through_noise(struct stereo_search *search, struct padded_plane blurred[2])
{
    const struct stereo_search plain = *search;
    struct source *left = plane_source(plain.pair.first[0]);
    source_load(left);
    double noise = estimate_noise(left).sigma * plain.pair.gain[0];
    search_with(search, blurred, noise);
    /* In one view, random dots look like noise. */
    double unshared = noise > HARMLESS ? noise_between(&plain.pair, &search->result) : noise;
    if (unshared < noise / 2) {
        padded_plane_free(&search->result);
        *search = plain;
        search_with(search, blurred, unshared);
    }
}
