/* The backdrop is a quadric plus local corrections. In turns, Otsu's threshold tells which sampled
 * pixels belong to it, and it bends to fit those. It starts both as the border's usual colour and
 * as the surface nearest to most pixels, which strong shading needs; the closer result is kept. */
#include "base/fail.h"
#include "color/palette.h"
#include "math/dense.h"
#include "segment/backdrop.h"

#include <math.h>

enum { SAMPLES = 1 << 14, ROUNDS = 6, TERMS = 6, SIDE = BACKDROP_CELLS + 1 };

struct fit {
    struct backdrop backdrop;
    struct backdrop_sample *samples;
    float *scores;
    int count;
};

static void take_samples(struct fit *fit)
{
    const struct feature_image *image = &fit->backdrop.image;
    size_t width = image->source->info.width, pixels = width * image->source->info.height;
    size_t wanted = MIN(pixels, SAMPLES);
    float *features = frame_buffer(wanted * image->channels * sizeof *features);
    fit->samples = frame_buffer(wanted * sizeof *fit->samples);
    fit->scores = frame_buffer(wanted * sizeof *fit->scores);
    for (size_t i = 0; i < wanted; i++) {
        /* The first quarter alone covers the picture too. */
        size_t at =
            spread_pixel(pixels, wanted, wanted == SAMPLES ? i * 4 % SAMPLES + i * 4 / SAMPLES : i);
        size_t x = at % width, y = at / width, height = pixels / width;
        bool on_rim =
            MIN(x, width - 1 - x) <= width / 100 || MIN(y, height - 1 - y) <= height / 100;
        struct backdrop_sample sample = { (int)x, (int)y, on_rim, features };
        if (feature_pixel(features, image, sample.x, sample.y)) {
            fit->samples[fit->count++] = sample;
            features += image->channels;
        }
    }
}

static float distance_between(const float *a, const float *b, int channels)
{
    float sum = 0;
    for (int c = 0; c < channels; c++)
        sum += (a[c] - b[c]) * (a[c] - b[c]);
    return sqrtf(sum);
}

/* Of the samples near the border, the one with most others like it. On a near tie the darker. */
static const float *usual_border_color(const struct fit *fit)
{
    enum { MOST = 128 };
    int channels = fit->backdrop.image.channels, count = 0;
    const float **rim = frame_buffer(fit->count * sizeof *rim), *best = fit->samples->features;
    for (const struct backdrop_sample *at = fit->samples; at < fit->samples + fit->count; at++)
        if (at->on_rim)
            rim[count++] = at->features;
    if (!count) /* the border is clear or unknown */
        for (; count < fit->count; count++)
            rim[count] = fit->samples[count].features;
    int few = MIN(count, MOST);
    float least = INFINITY, lean = fit->backdrop.tone == OBJECTS_ANY      ? 0.1F
                                   : fit->backdrop.tone == OBJECTS_BRIGHT ? 0.7F
                                                                          : -0.7F;
    for (int i = 0; i < few; i++) {
        const float *color = rim[spread_pixel(count, few, i)];
        float cost = 0;
        for (int k = 0; k < few; k++)
            cost += distance_between(color, rim[(size_t)k * count / few], channels) / (float)few;
        for (int c = 0; c < channels; c++)
            cost += lean * color[c] / sqrtf((float)channels);
        best = cost < least ? color : best;
        least = fminf(least, cost);
    }
    return best;
}

/* Returns the largest. */
static float score_samples(struct fit *fit)
{
    float largest = 0;
    backdrop_score_samples(fit->scores, &fit->backdrop, fit->samples, fit->count);
    for (int i = 0; i < fit->count; i++)
        largest = MAX(largest, fit->scores[i]);
    return largest;
}

static int count_near(const struct image *steps, float level, float reach)
{
    int count = 0;
    for (int i = 0; i < steps->info.width; i++)
        count += fabsf(steps->pixels[i] - 255 * level) <= 255 * reach;
    return count;
}

/* Otsu's, unless faint objects form a class of their own with a clear gap below it. */
static void choose_threshold(struct fit *fit)
{
    float top = fmaxf(score_samples(fit), 1e-6F);
    struct image_info info = picture_info(fit->count, 1, 1, UINT8_MAX);
    struct image steps = frame_image(&info);
    for (int i = 0; i < fit->count; i++)
        steps.pixels[i] = (uint8_t)(fit->scores[i] * (255 / top) + 0.5F);
    struct levels two = *optimal_levels(source_of_image(&steps), 2);
    fit->backdrop.object_score = top * two.values[two.count - 1];
    fit->backdrop.threshold = two.count < 2 ? top : top * (two.values[0] + two.values[1]) / 2;
    for (int classes = 3; classes <= 4; classes++) {
        struct levels more = *optimal_levels(source_of_image(&steps), classes);
        if (more.count < classes)
            break;
        float middle = (more.values[0] + more.values[1]) / 2, reach = (middle - more.values[0]) / 3;
        int faint = count_near(&steps, more.values[1], reach);
        if (top * more.values[1] > 0.06F && faint > fit->count / 500 &&
            4 * count_near(&steps, middle, reach) < faint) {
            fit->backdrop.threshold = top * middle;
            fit->backdrop.object_score = top * more.values[1];
        }
    }
}

/* What the backdrop's samples say near one corner. */
struct evidence {
    double weight, u, v, features[MAX_FEATURES];
};

/* A `rough` fit weighs all samples, so as to tend to the least absolute error. */
static void gather_evidence(const struct fit *fit, struct evidence *corners, bool rough)
{
    const struct backdrop *backdrop = &fit->backdrop;
    const struct image_info *info = &backdrop->image.source->info;
    double across = (double)backdrop->across / info->width;
    double down = (double)backdrop->down / info->height;
    for (const struct backdrop_sample *at = fit->samples; at < fit->samples + fit->count; at++) {
        float score = fit->scores[at - fit->samples];
        if (!rough && score > 0.7F * backdrop->threshold)
            continue;
        double weight = rough ? (at->on_rim ? 1 : 0.1) / (0.01 + score) : 1;
        double u = at->x * across, v = at->y * down;
        struct evidence *corner =
            &corners[(int)(v + 0.5) * (backdrop->across + 1) + (int)(u + 0.5)];
        corner->weight += weight;
        corner->u += weight * u;
        corner->v += weight * v;
        for (int c = 0; c < backdrop->image.channels; c++)
            corner->features[c] += weight * at->features[c];
    }
}

static double quadric_at(const double *factors, double *terms, double u, double v)
{
    u = u / BACKDROP_CELLS - 0.5;
    v = v / BACKDROP_CELLS - 0.5;
    memcpy(terms, (double[TERMS]){ 1, u, v, u * u, u * v, v * v }, TERMS * sizeof *terms);
    double sum = 0;
    for (int i = 0; i < TERMS && factors; i++)
        sum += factors[i] * terms[i];
    return sum;
}

static void fit_channel(struct backdrop *backdrop, const struct evidence *corners, int c,
                        bool rough)
{
    static const double NEARNESS[] = { 1, 0.6, 0.14, 0.01 };
    int side = backdrop->across + 1, count = side * (backdrop->down + 1);
    double normal[TERMS][TERMS] = { 0 }, factors[TERMS] = { 0 }, terms[TERMS], total = 0;
    double misses[SIDE * SIDE] = { 0 };
    for (const struct evidence *at = corners; at < corners + count; total += at++->weight) {
        quadric_at(NULL, terms, at->u / fmax(at->weight, 1e-9), at->v / fmax(at->weight, 1e-9));
        for (int i = 0; i < TERMS; i++) {
            factors[i] += terms[i] * at->features[c];
            for (int k = 0; k <= i; k++)
                normal[i][k] += at->weight * terms[i] * terms[k];
        }
    }
    for (int i = 1; i < TERMS; i++)
        normal[i][i] += total * 1e-4;
    if (!cholesky_solve(*normal, factors, TERMS))
        return;
    for (const struct evidence *at = corners; at < corners + count; at++)
        if (at->weight > 0 && !rough)
            misses[at - corners] =
                at->features[c] -
                at->weight * quadric_at(factors, terms, at->u / at->weight, at->v / at->weight);
    for (int i = 0; i < count; i++) {
        int u = i % side, v = i / side;
        double miss = 0, weight = 0.1 * total / count;
        for (int y = MAX(v - 3, 0); y <= MIN(v + 3, backdrop->down); y++)
            for (int x = MAX(u - 3, 0); x < MIN(u + 4, side); x++) {
                double share = NEARNESS[abs(x - u)] * NEARNESS[abs(y - v)];
                miss += share * misses[y * side + x];
                weight += share * corners[y * side + x].weight;
            }
        backdrop->corners[i][c] = (float)(quadric_at(factors, terms, u, v) + miss / weight);
    }
}

/* Ink takes away a share of the light, so it stands out less where there is less. */
static void set_gains(struct backdrop *backdrop)
{
    int count = (backdrop->across + 1) * (backdrop->down + 1), channels = backdrop->image.channels;
    float lights[SIDE * SIDE] = { 0 }, mean = 0;
    for (int i = 0; i < count; mean += lights[i++] / (float)count)
        for (int c = 0; c < channels; c++)
            lights[i] += (backdrop->corners[i][c] + 0.05F) / (float)channels;
    for (int i = 0; i < count; i++)
        backdrop->corners[i][channels] =
            mean > 0.25F ? CLAMP(mean / fmaxf(lights[i], 0.01F), 0.6F, 2.5F) : 1;
}

/* From differences between neighbours: the mean of those that are not edges. */
static float measure_noise(const struct fit *fit)
{
    const struct feature_image *image = &fit->backdrop.image;
    enum { PAIRS = 2048, APART = 4 };
    float differences[PAIRS], other[MAX_FEATURES], noise = INFINITY;
    int count = 0;
    for (int i = 0; i < fit->count; i += divide_up(fit->count, PAIRS)) {
        const struct backdrop_sample *at = &fit->samples[i];
        if (at->x >= APART && feature_pixel(other, image, at->x - APART, at->y))
            differences[count++] = distance_between(at->features, other, image->channels);
    }
    for (int round = 0; round < 12; round++) {
        float sum = 0, kept = 0;
        for (int i = 0; i < count; i++) {
            sum += differences[i] <= 2.6F * noise ? differences[i] : 0;
            kept += differences[i] <= 2.6F * noise;
        }
        noise = sum / fmaxf(kept, 1);
    }
    return count < 256 ? 0 : noise;
}

static void refit(struct fit *fit, bool rough)
{
    struct evidence *corners = xcalloc(SIDE * SIDE, sizeof *corners);
    if (rough)
        score_samples(fit);
    else
        choose_threshold(fit);
    gather_evidence(fit, corners, rough);
    for (int c = 0; c < fit->backdrop.image.channels; c++)
        fit_channel(&fit->backdrop, corners, c, rough);
    free(corners);
}

/* Returns about what share of the samples it fits, with the border's counting more. */
static double fit_from(struct fit *fit, const float *start, int rough_rounds)
{
    struct backdrop *backdrop = &fit->backdrop;
    backdrop->corners = frame_alloc(SIDE * SIDE * sizeof *backdrop->corners);
    for (int i = 0; i < SIDE * SIDE; i++)
        for (int c = 0; c <= backdrop->image.channels; c++)
            backdrop->corners[i][c] = c < backdrop->image.channels ? start[c] : 1;
    for (int round = 0; round < rough_rounds + ROUNDS; round++)
        refit(fit, round < rough_rounds);
    score_samples(fit);
    double fitted = 0, all = 0;
    for (const struct backdrop_sample *at = fit->samples; at < fit->samples + fit->count; at++) {
        double weight = at->on_rim ? 24 : 1;
        fitted +=
            weight * fmax(1 - fit->scores[at - fit->samples] / (0.02 + 2 * backdrop->noise), 0);
        all += weight;
    }
    return fitted / all;
}

static void describe_objects(struct fit *fit)
{
    struct backdrop *backdrop = &fit->backdrop, bright = *backdrop;
    int all = 0, brighter = 0, faint = 0;
    bright.tone = OBJECTS_BRIGHT;
    float *as_bright = frame_buffer(fit->count * sizeof *as_bright);
    backdrop_score_samples(as_bright, &bright, fit->samples, fit->count);
    for (int i = 0; i < fit->count; i++)
        if (fit->scores[i] > backdrop->threshold) {
            all++;
            faint += fit->scores[i] < 1.4F * backdrop->threshold;
            brighter += as_bright[i] > 0;
        }
    backdrop->has_faint = 500 * faint >= all;
    backdrop->usual_tone = 30 * brighter > 29 * all ? OBJECTS_BRIGHT
                           : 30 * brighter < all    ? OBJECTS_DARK
                                                    : backdrop->tone;
}

struct backdrop backdrop_fit(const struct feature_image *image, enum object_tone tone)
{
    const struct image_info *info = &image->source->info;
    struct fit fit = { .backdrop = { .image = *image, .tone = tone } };
    struct backdrop *backdrop = &fit.backdrop;
    source_load(image->source);
    take_samples(&fit);
    if (!fit.count)
        fail_no_answer("%s: nearly every pixel is clear or unknown", image_name(info));
    const float *start = usual_border_color(&fit);
    backdrop->across = CLAMP(info->width / 8, 1, BACKDROP_CELLS);
    backdrop->down = CLAMP(info->height / 8, 1, BACKDROP_CELLS);
    backdrop->tone = OBJECTS_ANY;
    backdrop->noise = measure_noise(&fit);
    struct fit plain = fit;
    plain.count /= fit.count == SAMPLES ? 4 : 1;
    struct fit shaded = plain;
    double share = fit_from(&plain, start, 0);
    bool is_shaded = share < 0.7 && fit_from(&shaded, start, 10) > 1.1 * share;
    *backdrop = is_shaded ? shaded.backdrop : plain.backdrop;
    refit(&fit, false);
    if (is_srgb_picture(info))
        set_gains(backdrop);
    backdrop->tone = tone;
    choose_threshold(&fit);
    describe_objects(&fit);
    return *backdrop;
}
