/* Planes that derive from features. */
#include "base/threads.h"
#include "image/statistics.h"
#include "math/ranking.h"
#include "segment/features.h"
#include "segment/morphology.h"

#include <math.h>

#define USUAL_RANGE 0.6F
#define MOST_GAIN 8.0F
#define ROUNDING_GRAIN (0.4F / 255) /* which the median misses where most steps are 0 */

void features_stretch(struct features *features, float most_grain)
{
    enum { SAMPLES = 2048, APART = 4 };
    size_t pixels = (size_t)features->width * features->height;
    int count = (int)MIN(pixels, SAMPLES);
    float steps[SAMPLES] = { 0 }, squared_range = 0;
    for (int c = 0; c < features->channels; c++) {
        const float *plane = features->plane[c];
        float low = INFINITY, high = -INFINITY;
        for (int i = 0; i < count; i++) {
            size_t at = spread_pixel(pixels, count, i);
            float step = plane[at] - plane[MIN(at + APART, pixels - 1)];
            steps[i] += step * step;
            low = MIN(low, plane[at]);
            high = MAX(high, plane[at]);
        }
        squared_range += (high - low) * (high - low);
    }
    float step = fmaxf(sqrtf(ranked_value(steps, count, count / 2)), ROUNDING_GRAIN);
    float gain = fminf(fminf(USUAL_RANGE / sqrtf(squared_range), most_grain / step), MOST_GAIN);
    if (!(gain > 1))
        return;
    features->per_unit *= gain;
    for (int c = 0; c < features->channels; c++)
        for (size_t i = 0; i < pixels; i++)
            features->plane[c][i] *= gain;
}

struct derived {
    const struct features *from;
    float *const *planes;
    float scale;
};

static void halve_rows(void *context, size_t top, size_t bottom)
{
    const struct derived *job = context;
    size_t width = job->from->width, half = (width + 1) / 2;
    for (int c = 0; c < job->from->channels; c++)
        for (size_t y = top; y < bottom; y++) {
            const float *a = job->from->plane[c] + 2 * y * width;
            const float *b = 2 * y + 1 < (size_t)job->from->height ? a + width : a;
            float *restrict out = job->planes[c] + y * half;
            for (size_t x = 0; x < width / 2; x++)
                out[x] = (a[2 * x] + a[2 * x + 1] + b[2 * x] + b[2 * x + 1]) / 4;
            if (width % 2)
                out[half - 1] = (a[width - 1] + b[width - 1]) / 2;
        }
}

struct features features_halved(const struct features *features)
{
    struct features half = *features;
    half.width = divide_up(half.width, 2);
    half.height = divide_up(half.height, 2);
    for (int c = 0; c < half.channels; c++)
        half.plane[c] = plane_new(half.width, half.height);
    parallel_ranges(half.height, job_rows(half.width), halve_rows,
                    &(struct derived){ features, half.plane, 1 });
    return half;
}

static void gradient_rows(void *context, size_t top, size_t bottom)
{
    const struct derived *job = context;
    for (size_t y = top; y < bottom; y++)
        ISA_PICK(gradient_row)(*job->planes + y * job->from->width, job->from, (int)y, job->scale);
}

float *feature_edges(const struct features *features, double sigma)
{
    float *edges = plane_new(features->width, features->height);
    float scale = (float)sqrt(1 + M_PI_2 * sigma * sigma);
    parallel_ranges(features->height, job_rows(features->width), gradient_rows,
                    &(struct derived){ features, &edges, scale });
    return edges;
}

struct stopping {
    float *out, per_knee;
};

/* Against the peak nearby, a strong edge is no wider than a weak one. */
static void stop_band(const struct source *self, struct span rows)
{
    const struct stopping *job = self->state;
    size_t width = self->info.width;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *edges = (float *)self->inputs[0]->row[y],
                    *peaks = (float *)self->inputs[1]->row[y];
        float *restrict out = job->out + y * width, per_knee = job->per_knee;
        for (size_t x = 0; x < width; x++) {
            float square = peaks[x] * per_knee * peaks[x] * per_knee;
            float crest = edges[x] / (peaks[x] + 1e-20F);
            out[x] = 1 - crest * crest * (1 - 1 / (1 + square * square));
        }
    }
}

/* Well above the noise, and no tiny part of the strongest edges. */
static double natural_knee(const float *edges, size_t pixels, double least_share)
{
    static const double FRACTIONS[] = { 0.3, 0.998 };
    struct image_info info = picture_info((int)MIN(pixels, 1 << 14), 1, 1, DEPTH_FLOAT);
    struct image sample = frame_image(&info);
    for (int i = 0; i < info.width; i++)
        ((float *)sample.pixels)[i] = edges[spread_pixel(pixels, info.width, i)];
    double values[2];
    measure_quantiles(source_of_image(&sample), (struct selection){ 0, false }, FRACTIONS, 2,
                      values);
    return fmax(fmax(fmin(5 * values[0], 0.6 * values[1]), least_share * values[1]), 0.01);
}

float *edge_stopping(const struct features *features, double sigma, double knee, bool crests)
{
    float *edges = feature_edges(features, sigma);
    size_t pixels = (size_t)features->width * features->height;
    knee = isnan(knee) ? natural_knee(edges, pixels, crests ? 0.2 : 0.1)
                       : fmax(knee * features->per_unit, 1e-6);
    struct image image = { picture_info(features->width, features->height, 1, DEPTH_FLOAT),
                           (uint8_t *)edges };
    struct source *inputs[2] = { source_of_image(&image) };
    inputs[1] = crests ? extreme_filter(inputs[0], true, MORPH_SQUARE, 1 + (int)sigma) : inputs[0];
    struct stopping job = { plane_new(features->width, features->height), (float)(1 / knee) };
    source_scan(
        (struct stage){ .inputs = inputs, .input_count = 2, .run = stop_band, .state = &job });
    return job.out;
}
