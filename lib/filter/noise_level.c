/* After Ponomarenko and others: blocks are chosen by their coarse frequencies and measured by their
 * fine ones. White noise is independent in the two, so the choice does not bias the measure.
 * JPEG, demosaicing and enlarging take the fine frequencies away, so middle ones are measured too.
 */
#include "filter/noise_level.h"

#include "filter/sparse.h"
#include "image/samples.h"
#include "math/ranking.h"

#include <math.h>

enum { SIDE = 8, AREA = SIDE * SIDE, MOST_BLOCKS = 2048, FLAT = AREA };
#define CHOSEN_SHARE 0.25
#define PLAINEST_SHARE 0.05
#define TEXTURE_FALL 3.3   /* the least power of a photo's low band, over that of its middle band */
#define CLEARLY_MORE 1.35F /* than the fine frequencies show, for noise to count as smeared */
#define COLOR_SHARE 0.7F   /* of smeared noise in brightness, that colour is taken to have */
#define MEDIAN_OF_FINE 0.9684 /* of chi-squared over its 21 degrees of freedom */

struct survey {
    const struct source *in;
    int count;
    float *levels; /* by channel, block and pixel */
    int *flaws;    /* each block's clipped or unknown pixels, or FLAT */
    double steps, sum, step_count;
    double
        repeats; /* the share of pixels like the one before, summed over blocks that are not flat */
};

static float *block_of(const struct survey *survey, int channel, int block)
{
    return survey->levels + ((size_t)channel * survey->count + block) * AREA;
}

/* Blocks start this far in, off the grid on which JPEG has zeroed their frequencies. */
static int grid_shift(const struct image_info *info)
{
    return MIN(info->width, info->height) >= 4 * SIDE ? 3 : 0;
}

static int64_t block_total(const struct image_info *info)
{
    int shift = grid_shift(info);
    return MIN(info->width, info->height) < SIDE
               ? (int64_t)info->width * info->height / AREA
               : (int64_t)((info->width - shift) / SIDE) * ((info->height - shift) / SIDE);
}

/* A picture too thin for squares is cut into runs, along its length. */
static void load_block(const struct survey *survey, int block, float *pixels)
{
    const struct image_info *info = &survey->in->info;
    size_t pixel_bytes = sample_bytes(info->type) * info->channels;
    bool thin = MIN(info->width, info->height) < SIDE;
    int shift = grid_shift(info);
    int64_t across = (info->width - shift) / SIDE, all = block_total(info);
    int64_t skip = all / survey->count,
            at = block * all / survey->count + (int64_t)block * 37 % skip;
    for (int i = 0; i < AREA; i += thin ? 1 : SIDE) {
        int64_t run = at * AREA + i;
        int64_t x = !thin                ? at % across * SIDE + shift
                    : info->width < SIDE ? run / info->height
                                         : run % info->width;
        int64_t y = !thin                ? at / across * SIDE + i / SIDE + shift
                    : info->width < SIDE ? run % info->height
                                         : run / info->width;
        load_levels(pixels + (size_t)i * info->channels, survey->in->row[y] + x * pixel_bytes,
                    (size_t)(thin ? 1 : SIDE) * info->channels, info);
    }
}

/* An unknown value repeats the one before it. */
static void survey_block(struct survey *survey, int block, const float *pixels)
{
    int channels = survey->in->info.channels, flaws = 0, repeats = 0;
    bool clips = survey->in->info.type != SAMPLE_FLOAT;
    for (int c = 0; c < channels; c++) {
        float *levels = block_of(survey, c, block), squares = 0, sum = 0, known = 0;
        for (int i = 0; i < AREA; i++)
            levels[i] = pixels[i * channels + c];
        for (int i = 0; i < AREA; i++)
            if (isnan(levels[i])) {
                int other = i ? i - 1 : 0;
                while (other < AREA && isnan(levels[other]))
                    other++;
                levels[i] = other < AREA ? levels[other] : 0;
                flaws++;
            }
        for (int i = 1; i < AREA; i++) {
            float step = levels[i] - levels[i - 1];
            bool counts = i % SIDE && !isnan(pixels[i * channels + c]);
            flaws += clips & ((levels[i] <= 0) | (levels[i] > 0.999999F));
            repeats += step == 0;
            squares += counts ? step * step : 0;
            sum += counts ? levels[i] : 0;
            known += (float)counts;
        }
        survey->steps += squares;
        survey->sum += sum;
        survey->step_count += known;
    }
    survey->flaws[block] =
        repeats > AREA * channels * 5 / 8 ? FLAT : MIN(flaws / channels, FLAT - 1);
    if (survey->flaws[block] != FLAT)
        survey->repeats += (double)repeats / (AREA * channels);
}

/* The most flaws that a block may have, so that half of those that are not flat remain; or -1. */
static int flaw_limit(const struct survey *survey)
{
    int counts[FLAT + 1] = { 0 }, limit = 0;
    for (int block = 0; block < survey->count; block++)
        counts[survey->flaws[block]]++;
    int lively = survey->count - counts[FLAT];
    for (int taken = counts[0]; 2 * taken < lively;)
        taken += counts[++limit];
    /* In clean print, the flat ground goes on between the strokes, which are no noise. */
    bool is_print = 4 * counts[FLAT] > survey->count && survey->repeats > 0.24 * lively;
    return lively * 10 > survey->count && !is_print ? limit : -1;
}

struct spectra {
    int count;
    float (*powers)[BANDS];
    float *work; /* room for two values a block */
};

static float white_sigma(const struct spectra *spectra)
{
    int count = spectra->count, chosen = 0;
    for (int i = 0; i < count; i++)
        spectra->work[i] = spectra->powers[i][BAND_COARSE];
    float plain =
        ranked_value(spectra->work, count, MAX((int)(CHOSEN_SHARE * count), MIN(count - 1, 15)));
    for (int i = 0; i < count; i++)
        if (spectra->powers[i][BAND_COARSE] <= plain)
            spectra->work[chosen++] = spectra->powers[i][BAND_FINE];
    return chosen ? sqrtf(ranked_value(spectra->work, chosen, chosen / 2) / (float)MEDIAN_OF_FINE)
                  : 0;
}

/* One half of the frequencies chooses the blocks, and the other is measured. Noise is about level
 * from the low band to the middle one, so a fall between them tells how much is texture. */
static float smeared_sigma(const struct spectra *spectra)
{
    enum { FEWEST = 24 };
    int count = spectra->count, chosen = 0;
    if (count < 4 * FEWEST)
        return 0;
    float *keys = spectra->work + count;
    double low = 0, middle = 0;
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < count; i++)
            spectra->work[i] = keys[i] =
                spectra->powers[i][BAND_LOW + !half] + spectra->powers[i][BAND_MIDDLE + !half];
        float plain =
            ranked_value(spectra->work, count, MAX((int)(PLAINEST_SHARE * count), FEWEST));
        for (int i = 0; i < count; i++)
            if (keys[i] <= plain) {
                /* A lone edge may lie wholly in the measured half. */
                float most = 16 * plain;
                low += fminf(spectra->powers[i][BAND_LOW + half], most);
                middle += fminf(spectra->powers[i][BAND_MIDDLE + half], most);
                chosen++;
            }
    }
    double noise = middle - fmax(low - middle, 0) / (TEXTURE_FALL - 1);
    return (float)sqrt(fmax(noise, 0) / MAX(chosen, 1));
}

struct sigmas {
    float fine, all;
};

static struct sigmas basis_sigmas(const struct survey *survey, int k, int limit)
{
    int channels = survey->in->info.channels, count = 0;
    size_t room = survey->count + 4;
    float *blocks = xcalloc(room * (AREA + 2 + BANDS), sizeof *blocks);
    for (int c = 0; c < channels; c++) {
        float share = channel_basis(k, c, channels);
        count = 0;
        for (int block = 0; block < survey->count; block++) {
            if (survey->flaws[block] > limit)
                continue;
            float *to = blocks + (size_t)count++ * AREA;
            const float *from = block_of(survey, c, block);
            for (int i = 0; i < AREA; i++)
                to[i] += share * from[i];
        }
    }
    float *work = blocks + room * AREA;
    struct spectra spectra = { count, (float(*)[BANDS])(work + 2 * room), work };
    ISA_PICK(block_powers)(spectra.powers, blocks, round_up(count, 4));
    float white = white_sigma(&spectra), middle = smeared_sigma(&spectra);
    free(blocks);
    if (!isfinite(white + middle))
        return (struct sigmas){ 0 };
    return (struct sigmas){ white, middle > CLEARLY_MORE * white ? middle : white };
}

struct noise_level estimate_noise(const struct source *in)
{
    const struct image_info *info = &in->info;
    struct noise_level level = { .sigmas = frame_alloc(info->channels * sizeof(float)) };
    struct survey survey = { .in = in, .count = (int)MIN(block_total(info), MOST_BLOCKS) };
    survey.levels = xmalloc((size_t)(survey.count + 1) * AREA * info->channels * sizeof(float));
    survey.flaws = xmalloc(survey.count * sizeof(int));
    float *pixels = block_of(&survey, info->channels, 0);
    for (int block = 0; block < survey.count; block++) {
        load_block(&survey, block, pixels);
        survey_block(&survey, block, pixels);
    }
    int limit = flaw_limit(&survey);
    double squares = 0;
    float least = 0;
    for (int k = 0; k < info->channels && limit >= 0; k++) {
        struct sigmas found = basis_sigmas(&survey, k, limit);
        level.sigmas[k] = fmaxf(found.all, least);
        level.noise_steps += 2 * found.fine * found.fine / (float)info->channels;
        /* Colour is smeared further than brightness, into blotches that a block cannot measure. */
        if (k == 0 && found.all > found.fine && is_srgb_picture(info))
            least = COLOR_SHARE * level.sigmas[0];
        squares += (double)level.sigmas[k] * level.sigmas[k];
    }
    level.sigma = (float)sqrt(squares / info->channels);
    level.steps = (float)(survey.steps / fmax(survey.step_count, 1));
    level.mean = (float)(survey.sum / fmax(survey.step_count, 1));
    free(survey.levels);
    free(survey.flaws);
    return level;
}
