#include "feature/harris_bands.h"

#include <math.h>

const char *const corner_score_names[] = { "harris", "min-eigen", NULL };

struct harris harris_prepare(const struct source *picture, const struct corner_settings *settings)
{
    struct harris harris = { .picture = picture,
                             .settings = *settings,
                             .radius = (int)ceil(2.5 * settings->sigma) };
    double total = 0;
    for (int i = -harris.radius; i <= harris.radius; i++)
        total += harris.weights[abs(i)] = (float)exp(-0.5 * pow(i / settings->sigma, 2));
    for (int i = 0; i <= harris.radius; i++)
        harris.weights[i] /= (float)total;
    /* The scores grow as these powers of contrast. The floor is what rounding alone can make. */
    double power = settings->score == SCORE_HARRIS ? 4 : 2;
    harris.fraction = (float)pow(settings->threshold, power);
    if (picture->info.type != SAMPLE_FLOAT)
        harris.floor = (float)pow(0.3 / MAX(picture->info.maxval, UINT8_MAX), power);
    return harris;
}

static struct keypoints gather_peaks(const struct harris *harris, int bands)
{
    size_t total = 0;
    float strongest = 0;
    for (int b = 0; b < bands; b++) {
        total += harris->peaks[b].list.count;
        strongest = fmaxf(strongest, harris->peaks[b].strongest);
    }
    struct keypoints all = { frame_alloc(total * sizeof(struct keypoint)), 0 };
    for (int b = 0; b < bands; b++) {
        const struct peak_list *peaks = &harris->peaks[b];
        for (size_t i = 0; i < peaks->list.count; i++) {
            all.items[all.count] = peaks->list.items[i];
            all.count += peaks->list.items[i].response >= harris->fraction * strongest;
        }
        free(peaks->list.items);
    }
    return all;
}

struct keypoints harris_peaks(struct harris *harris, struct source *picture)
{
    int bands = divide_up(picture->info.height, HARRIS_BAND_ROWS);
    harris->peaks = frame_alloc(bands * sizeof *harris->peaks);
    source_keep(picture);
    source_scan((struct stage){ .input = picture,
                                .run = ISA_PICK(harris_band),
                                .state = harris,
                                .margin = harris->radius + 2,
                                .band_rows = HARRIS_BAND_ROWS,
                                .costly = true });
    return gather_peaks(harris, bands);
}

struct spread_rule harris_spread_rule(const struct harris *harris)
{
    return (struct spread_rule){ .width = harris->picture->info.width,
                                 .height = harris->picture->info.height,
                                 .max_count = harris->settings.max_count,
                                 .min_distance = harris->settings.min_distance,
                                 .spread = harris->settings.spread,
                                 .taken = harris->settings.taken };
}

struct keypoints find_corners(struct source *picture, const struct corner_settings *settings)
{
    struct harris harris = harris_prepare(picture, settings);
    struct spread_rule rule = harris_spread_rule(&harris);
    rule.refine = ISA_PICK(refine_corner);
    rule.context = &harris;
    return choose_spread_points(harris_peaks(&harris, picture), &rule);
}
