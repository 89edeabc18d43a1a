#include "recon/defocus.h"

#include "base/fail.h"
#include "color/convert.h"
#include "color/curve.h"
#include "color/luma.h"
#include "filter/resize.h"
#include "image/statistics.h"
#include "math/ranking.h"
#include "recon/relative_blur.h"
#include "solve/solver.h"

#include <math.h>

enum { SAMPLES = 4096, SMOOTHING_ROUNDS = 5 };

/* A frame's setting is its inverse focus, scaled so that the settings run from 0 to count - 1.
 * A point at setting s has a variance of gain x (s - setting)^2 in that frame. */
struct votes {
    int pairs;
    struct image *blurs; /* of each pair */
    double *settings, gain;
    struct grid_system system; /* its u is s */
};

/* Brightness in linear light with a mean of 1/4, so that a change of exposure is no blur. */
static struct image even_light(const struct image *frame)
{
    struct source *light = convert_to_light(source_of_image(frame));
    light = convert_channels(light, color_channels(&light->info) == 1 ? 1 : 3, false);
    struct image gray = source_to_image(luma_of(light, LUMA_OF_LIGHT));
    double mean = measure_moments(source_of_image(&gray), (struct selection){ 0, false }).mean;
    frame_free();
    float *values = (float *)gray.pixels, gain = mean > 0 ? (float)(0.25 / mean) : 1;
    for (size_t i = 0, count = row_samples(&gray.info) * gray.info.height; i < count; i++)
        values[i] *= gain;
    return gray;
}

static void measure_blurs(struct votes *votes, const struct focal_stack *stack)
{
    struct image first = even_light(stack->frames.items);
    for (int i = 0; i < votes->pairs; i++) {
        struct image second = even_light(&stack->frames.items[i + 1]);
        votes->blurs[i] =
            source_to_image(relative_blur(source_of_image(&first), source_of_image(&second)));
        frame_end();
        image_free(&first);
        first = second;
    }
    image_free(&first);
}

struct vote {
    float weight, slope; /* the slope is gain x (middle of the two settings - s) */
};

static inline struct vote vote_of(const struct votes *votes, int pair, size_t pixel)
{
    const float *blur = (const float *)votes->blurs[pair].pixels + 2 * pixel;
    float span = 2 * (float)(votes->settings[pair + 1] - votes->settings[pair]);
    return (struct vote){ blur[0] * span * span, blur[1] / (blur[0] * span + 1e-30F) };
}

static double middle_of(const struct votes *votes, int pair)
{
    return (votes->settings[pair] + votes->settings[pair + 1]) / 2;
}

/* From how the slope grows from pair to pair, where both are surest. A lone pair cannot tell, and
 * the scene is then taken to reach from one focus to the other. */
static double estimate_gain(const struct votes *votes)
{
    size_t pixels = (size_t)votes->blurs->info.width * votes->blurs->info.height, count = 0;
    float gains[SAMPLES], weights[SAMPLES], sorted[SAMPLES];
    for (size_t i = 0, step = (pixels / SAMPLES + 1) | 1; i < pixels; i += step, count++) {
        struct vote before = vote_of(votes, 0, i);
        gains[count] = 2 * fabsf(before.slope);
        weights[count] = votes->pairs > 1 ? 0 : before.weight;
        for (int pair = 1; pair < votes->pairs; pair++) {
            struct vote after = vote_of(votes, pair, i);
            if (MIN(before.weight, after.weight) > weights[count]) {
                weights[count] = MIN(before.weight, after.weight);
                gains[count] = (after.slope - before.slope) /
                               (float)(middle_of(votes, pair) - middle_of(votes, pair - 1));
            }
            before = after;
        }
    }
    double least = quantile_of(memcpy(sorted, weights, count * sizeof *sorted), count, 0.5);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (weights[i] >= least)
            gains[kept++] = gains[i];
    return quantile_of(gains, kept, votes->pairs > 1 ? 0.5 : 0.95);
}

static void add_votes(void *context, int begin, int end)
{
    const struct votes *votes = context;
    const struct grid_system *system = &votes->system;
    float gain = (float)votes->gain;
    for (int y = begin; y < end; y++) {
        for (int x = 0; x < system->grid.width; x++) {
            float total = 1e-20F, sum = 0;
            for (int pair = 0; pair < votes->pairs; pair++) {
                struct vote vote = vote_of(votes, pair, (size_t)y * system->grid.width + x);
                float off = vote.slope / gain;
                /* The gain and the lens model are only roughly right, which tells far from focus.
                 */
                float weight = 1 / (1 / (vote.weight * gain * gain + 1e-20F) + 1e-4F +
                                    1e-3F * off * off * off * off);
                total += weight;
                sum += weight * ((float)middle_of(votes, pair) - off);
            }
            ptrdiff_t i = grid_index(&system->grid, x, y);
            system->a[0][i] = total;
            system->b[0][i] = sum;
        }
    }
}

/* Total variation, which fills in what is unsure and keeps the steps in depth. */
static void weigh_links(void *context, int begin, int end)
{
    const struct grid_system *system = context;
    const float *u = system->u[0], smoothness = 150;
    for (int y = begin; y < end; y++) {
        for (int x = 0; x < system->grid.width; x++) {
            ptrdiff_t i = grid_index(&system->grid, x, y);
            float across = u[grid_index(&system->grid, x + 1, y)] - u[i];
            float down = u[i + system->grid.stride] - u[i];
            system->right[i] =
                x + 1 < system->grid.width ? smoothness / (fabsf(across) + 0.02F) : 0;
            system->down[i] = y + 1 < system->grid.height ? smoothness / (fabsf(down) + 0.02F) : 0;
        }
    }
}

static struct image enlarged(const struct votes *votes, const float *plane,
                             const struct image_info *like)
{
    struct image_info info =
        picture_info(votes->system.grid.width, votes->system.grid.height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    info.file = like->file;
    struct image small = frame_image(&info);
    for (int y = 0; y < info.height; y++)
        grid_get_row(&votes->system.grid, plane, y, image_row(&small, y));
    struct image large = source_to_image(
        resize(source_of_image(&small), like->width, like->height, FILTER_BILINEAR, true));
    frame_free();
    return large;
}

/* Turns settings into places, and writes their depths. */
static void convert_settings(struct defocus *found, const struct votes *votes, const double *focus)
{
    float *places = (float *)found->places.pixels, *depth = (float *)found->depth.pixels;
    const double *settings = votes->settings;
    size_t pixels = row_samples(&found->depth.info) * found->depth.info.height;
    double first = 1 / focus[0], step = (1 / focus[votes->pairs] - first) / votes->pairs;
    for (size_t i = 0, pair = 0; i < pixels; i++) {
        float setting = places[i], inverse = (float)first + (float)step * setting;
        depth[i] = inverse > 0 ? 1 / inverse : NAN;
        while (pair > 0 && setting < settings[pair])
            pair--;
        while ((int)pair + 1 < votes->pairs && setting > settings[pair + 1])
            pair++;
        places[i] = (float)((double)pair +
                            (setting - settings[pair]) / (settings[pair + 1] - settings[pair]));
    }
}

static void set_lens(struct votes *votes, struct lens_settings lens, const char *name)
{
    double step =
        lens.focus ? (1 / lens.focus[votes->pairs] - 1 / lens.focus[0]) / votes->pairs : NAN;
    for (int i = 0; i <= votes->pairs; i++)
        votes->settings[i] = lens.focus ? (1 / lens.focus[i] - 1 / lens.focus[0]) / step : i;
    double seen = estimate_gain(votes);
    /* A disc's variance along an axis is a sixteenth of its squared width. */
    votes->gain = isnan(lens.blur_gain) ? seen : pow(lens.blur_gain * step, 2) / 16;
    double most = 0;
    for (int pair = 0; pair < votes->pairs; pair++) {
        const struct image *blurs = &votes->blurs[pair];
        for (size_t i = 0; i < (size_t)blurs->info.width * blurs->info.height; i++)
            most = MAX(most, ((const float *)blurs->pixels)[2 * i]);
    }
    if (!(most * votes->gain * votes->gain > 0.25) || (votes->pairs > 1 && !(seen > 0)))
        fail_no_answer("%s: the frames show no change of focus; they need texture, and to be in "
                       "order of focus",
                       name);
}

struct defocus depth_from_defocus(const struct focal_stack *stack, struct lens_settings lens,
                                  bool wants_error)
{
    const struct image_info *info = &stack->frames.items->info;
    struct votes votes = { .pairs = (int)stack->frames.count - 1 };
    votes.blurs = xcalloc(votes.pairs, sizeof *votes.blurs);
    votes.settings = xcalloc(votes.pairs + 1, sizeof *votes.settings);
    measure_blurs(&votes, stack);
    set_lens(&votes, lens, image_name(info));
    struct grid_system *system = &votes.system;
    *system = grid_system_new(votes.blurs->info.width, votes.blurs->info.height, 1);
    grid_bands(&system->grid, add_votes, &votes);
    for (int i = 0; i < votes.pairs; i++)
        image_free(&votes.blurs[i]);
    for (int round = 0; round < SMOOTHING_ROUNDS; round++) {
        grid_bands(&system->grid, weigh_links, system);
        grid_solve(system, &(struct solver){ .iterations = 2 });
    }
    struct defocus found = { .places = enlarged(&votes, system->u[0], info) };
    found.depth = source_to_image(source_of_image(&found.places));
    if (lens.focus)
        convert_settings(&found, &votes, lens.focus);
    for (size_t i = 0; wants_error && i < system->grid.height * system->grid.stride; i++)
        system->a[0][i] = 1 / sqrtf(system->a[0][i] + 1e-6F);
    if (wants_error)
        found.error = enlarged(&votes, system->a[0], info);
    grid_system_free(system);
    free(votes.blurs);
    free(votes.settings);
    return found;
}

void defocus_free(struct defocus *found)
{
    image_free(&found->places);
    image_free(&found->depth);
    image_free(&found->error);
}
