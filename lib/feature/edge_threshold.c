/* A threshold from a sample of rows. It keeps about the steepest tenth of a photograph, every edge
 * of a clean drawing, and nothing of noise or of a smooth ramp's steps. */
#include "feature/edges_bands.h"
#include "feature/gray.h"

#include <math.h>

enum { SAMPLED_BANDS = 24, SAMPLED_ROWS = 3, SAMPLES_IN_ROW = 256 };

/* The top bits of a positive float are a logarithmic scale, with 32 bins to an octave. */
enum { BIN_SHIFT = 18, BINS = 1 << (31 - BIN_SHIFT), UNKNOWN_BIN = 0x7F800000 >> BIN_SHIFT };

enum measure { SQUARED_GRADIENT, ROUGHNESS, BRIGHTNESS, MEASURES };

struct survey {
    struct derivative_terms terms;
    int band_rows, step, in_row;
    uint16_t (*bins)[MEASURES]; /* of each sample */
};

static uint16_t bin_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)(bits >> BIN_SHIFT & (BINS - 1));
}

static struct span sampled_rows(struct span band)
{
    int first = MAX((band.begin + band.end - SAMPLED_ROWS) / 2, band.begin);
    return (struct span){ first, MIN(first + SAMPLED_ROWS, band.end) };
}

static struct span rows_needed(const struct source *self, int index, struct span band)
{
    const struct derivative_terms *terms = &((const struct survey *)self->state)->terms;
    int margin = index == self->input_count - 1 ? terms->radius : 0;
    return (struct span){ sampled_rows(band).begin - margin, sampled_rows(band).end + margin };
}

/* Second differences in both directions cancel shading and straight edges, and leave noise. */
static void measure_noise(uint16_t (*bins)[MEASURES], const struct source *picture, int y,
                          const struct survey *survey)
{
    int width = picture->info.width;
    float *gray[3];
    for (int j = 0; j < 3; j++) {
        gray[j] = scratch_alloc(((size_t)width + 2) * sizeof(float));
        load_gray_run(gray[j], picture, y + j - 1, -1, width + 1);
    }
    for (int x = 0; x < width; x += survey->step, bins++) {
        float bends[3];
        for (int j = 0; j < 3; j++)
            bends[j] = gray[j][x] - 2 * gray[j][x + 1] + gray[j][x + 2];
        (*bins)[ROUGHNESS] = bin_of((bends[0] - 2 * bends[1] + bends[2]) / 6);
        (*bins)[BRIGHTNESS] = bin_of(gray[1][x + 1]);
    }
}

static void survey_band(const struct source *self, struct span band)
{
    const struct survey *survey = self->state;
    struct span rows = sampled_rows(band);
    size_t in_row = survey->in_row,
           first_row = (size_t)band.begin / survey->band_rows * SAMPLED_ROWS;
    uint16_t(*bins)[MEASURES] = survey->bins + first_row * in_row;
    struct derivative_tile tile = derivative_tile_new(self, &survey->terms);
    for (int left = 0; left < self->info.width; left += tile.width) {
        struct span columns = { left, MIN(left + tile.width, self->info.width) };
        ISA_PICK(derivative_tile_fill)(&tile, self, &survey->terms, columns, rows);
        for (int j = 0; j < rows.end - rows.begin; j++) {
            const float *dx = tile.planes[TERM_DX] + j * tile.stride;
            const float *dy = tile.planes[TERM_DY] + j * tile.stride;
            int i = divide_up(left, survey->step);
            for (int x = i * survey->step - left; x < columns.end - left; x += survey->step, i++)
                bins[j * in_row + i][SQUARED_GRADIENT] = bin_of(dx[x] * dx[x] + dy[x] * dy[x]);
        }
    }
    measure_noise(bins, self->inputs[self->input_count - 1], rows.begin, survey);
}

static double quantile(const uint32_t counts[BINS], double share)
{
    uint32_t total = 0, below = 0;
    for (int bin = 0; bin < UNKNOWN_BIN; bin++)
        total += counts[bin];
    uint32_t bin = 0, wanted = (uint32_t)ceil(share * total);
    while ((below += counts[bin]) < wanted)
        bin++;
    float value;
    memcpy(&value, &(uint32_t){ bin << BIN_SHIFT }, sizeof value);
    return value;
}

double choose_edge_threshold(struct source *picture, struct derivative_terms terms,
                             struct gradient_gains gains)
{
    const struct image_info *info = &picture->info;
    terms.count = 2;
    struct stage stage = derivative_stage(picture, &terms, 0);
    if (!terms.in_tile) { /* the picture comes last */
        struct source **inputs = frame_alloc(3 * sizeof(struct source *));
        memcpy((void *)inputs, (const void *)stage.inputs, 2 * sizeof(struct source *));
        inputs[stage.input_count++] = picture;
        stage.inputs = inputs;
    }
    struct survey survey = { .terms = terms,
                             .band_rows = MAX(divide_up(info->height, SAMPLED_BANDS), SAMPLED_ROWS),
                             .step = info->width / SAMPLES_IN_ROW | 1 };
    survey.in_row = divide_up(info->width, survey.step);
    size_t count = (size_t)survey.in_row * SAMPLED_BANDS * SAMPLED_ROWS;
    survey.bins = frame_alloc(count * sizeof *survey.bins);
    for (size_t i = 0; i < count; i++)
        for (int m = 0; m < MEASURES; m++)
            survey.bins[i][m] = UNKNOWN_BIN;
    stage.band_rows = survey.band_rows;
    stage.needs = rows_needed;
    stage.run = survey_band;
    stage.state = &survey;
    source_scan(stage);

    uint32_t(*counts)[BINS] = frame_alloc(MEASURES * sizeof *counts);
    for (size_t i = 0; i < count; i++)
        for (int m = 0; m < MEASURES; m++)
            if (survey.bins[i][m] < UNKNOWN_BIN)
                counts[m][survey.bins[i][m]]++;
    double steepest = sqrt(quantile(counts[SQUARED_GRADIENT], 0.99));
    double usual =
        CLAMP(sqrt(quantile(counts[SQUARED_GRADIENT], 0.9)), steepest / 16, steepest * 0.6);
    double noise = quantile(counts[ROUGHNESS], 0.5) / 0.6745; /* a normal variable's median size */
    double rounding = info->type == SAMPLE_FLOAT ? 1e-4 * quantile(counts[BRIGHTNESS], 0.99)
                                                 : fmin(3.5 / info->maxval, 0.5);
    return fmax(fmax(usual, 5.5 * noise * gains.noise), rounding * gains.step);
}
