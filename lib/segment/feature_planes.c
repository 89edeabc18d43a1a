/* Planes that derive from features. */
#include "base/threads.h"
#include "image/statistics.h"
#include "segment/features.h"

#include <math.h>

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

static void stop_pixels(void *context, size_t begin, size_t end)
{
    const struct derived *job = context;
    float *edges = *job->planes, scale = job->scale;
    for (size_t i = begin; i < end; i++) {
        float square = edges[i] * scale * edges[i] * scale;
        edges[i] = 1 / (1 + square * square);
    }
}

/* Well above the noise, and no tiny part of the strongest edges. */
static double natural_knee(const float *edges, size_t pixels)
{
    static const double FRACTIONS[] = { 0.3, 0.998 };
    struct image_info info = picture_info((int)MIN(pixels, 1 << 14), 1, 1, DEPTH_FLOAT);
    struct image sample = frame_image(&info);
    for (int i = 0; i < info.width; i++)
        ((float *)sample.pixels)[i] = edges[spread_pixel(pixels, info.width, i)];
    double values[2];
    measure_quantiles(source_of_image(&sample), (struct selection){ 0, false }, FRACTIONS, 2,
                      values);
    return fmax(fmax(fmin(5 * values[0], 0.6 * values[1]), 0.25 * values[1]), 0.01);
}

float *edge_stopping(const struct features *features, double sigma, double knee)
{
    float *edges = feature_edges(features, sigma);
    size_t pixels = (size_t)features->width * features->height;
    knee = isnan(knee) ? natural_knee(edges, pixels) : fmax(knee * features->per_unit, 1e-6);
    parallel_ranges(pixels, 1 << 16, stop_pixels,
                    &(struct derived){ features, &edges, (float)(1 / knee) });
    return edges;
}
