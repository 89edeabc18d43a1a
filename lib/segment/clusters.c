#include "segment/clusters.h"

#include "base/random.h"

enum { SEEDING_TRIES = 4, MOST_ROUNDS = 50 };

struct point_planes sample_points(const struct features *features, const uint16_t *labels,
                                  int label, int most, float position)
{
    size_t pixels = (size_t)features->width * features->height, available = labels ? 0 : pixels;
    for (size_t i = 0; labels && i < pixels; i++)
        available += labels[i] == label;
    struct point_planes points = { features->channels + (position > 0 ? 2 : 0),
                                   (int)MIN(available, (size_t)most),
                                   { 0 } };
    float *planes[MAX_DIMENSIONS];
    for (int d = 0; d < points.dimensions; d++)
        points.plane[d] = planes[d] = frame_buffer(points.count * sizeof(float));
    for (size_t i = 0, at = 0, passed = 0; i < (size_t)points.count; i++) {
        size_t rank =
            available == (size_t)points.count ? i : spread_pixel(available, points.count, i);
        while (labels && (labels[at] != label || passed < rank))
            passed += labels[at++] == label;
        size_t pixel = labels ? at : rank, row = pixel / features->width;
        for (int d = 0; d < points.dimensions; d++)
            planes[d][i] = d < features->channels ? features->plane[d][pixel]
                           : d == features->channels
                               ? position * (float)(pixel - row * features->width)
                               : position * (float)row;
    }
    return points;
}

struct point_planes row_points(const struct features *features, int x, int y, int count,
                               const float *across, const float *down)
{
    struct point_planes points = { features->channels, count, { 0 } };
    for (int c = 0; c < features->channels; c++)
        points.plane[c] = features->plane[c] + (size_t)y * features->width + x;
    if (across) {
        points.plane[points.dimensions++] = across + x;
        points.plane[points.dimensions++] = down + x;
    }
    return points;
}

static void copy_point(float *center, const struct point_planes *points, int index)
{
    for (int d = 0; d < points->dimensions; d++)
        center[d] = points->plane[d][index];
}

/* Greedy k-means++: of a few points drawn by their squared distance, the one that helps most. */
static struct centers seed_centers(const struct point_planes *points, int wanted, int seed,
                                   int32_t *nearest)
{
    int count = points->count;
    struct centers centers = { 0,
                               frame_alloc((size_t)wanted * points->dimensions * sizeof(float)) };
    float *least = frame_buffer(count * sizeof *least),
          *squares = frame_buffer(count * sizeof *least);
    for (int i = 0; i < count; i++)
        least[i] = 1e12F;
    for (double error = 1e12F * (double)count; centers.count < wanted && error > 0;
         centers.count++) {
        struct centers one = { 1, centers.at + centers.count * points->dimensions };
        double lowest = INFINITY;
        int best = 0;
        for (int attempt = 0; attempt < SEEDING_TRIES; attempt++) {
            double left = error * random_unit(random_key(seed, centers.count), attempt), after = 0;
            int pick = 0;
            while (pick < count - 1 && (left -= least[pick]) > 0)
                pick++;
            copy_point(one.at, points, pick);
            ISA_PICK(nearest_centers)(nearest, squares, points, one);
            for (int i = 0; i < count; i++)
                after += MIN(least[i], squares[i]);
            best = after < lowest ? pick : best;
            lowest = fmin(lowest, after);
        }
        copy_point(one.at, points, best);
        ISA_PICK(nearest_centers)(nearest, squares, points, one);
        for (int i = 0; i < count; i++)
            least[i] = MIN(least[i], squares[i]);
        error = lowest;
    }
    return centers;
}

struct centers find_clusters(const struct point_planes *points, int wanted, int seed,
                             int32_t *nearest, void (*note)(void *context, double error),
                             void *context)
{
    size_t size = points->dimensions + 1;
    nearest = nearest ? nearest : frame_buffer(points->count * sizeof *nearest);
    struct centers centers = seed_centers(points, wanted, seed, nearest);
    float *squares = frame_buffer(points->count * sizeof *squares);
    double *sums = frame_buffer(centers.count * size * sizeof *sums), before = INFINITY;
    for (int round = 0;; round++) {
        double error = ISA_PICK(nearest_centers)(nearest, squares, points, centers);
        if (note)
            note(context, error);
        if (error >= 0.9995 * before || round == MOST_ROUNDS)
            return centers;
        before = error;
        memset(sums, 0, centers.count * size * sizeof *sums);
        for (int i = 0; i < points->count; i++) {
            double *sum = sums + nearest[i] * size;
            for (int d = 0; d < points->dimensions; d++)
                sum[d] += points->plane[d][i];
            sum[size - 1]++;
        }
        for (size_t k = 0; k < (size_t)centers.count; k++)
            for (size_t d = 0; d < size - 1 && sums[k * size + size - 1] > 0; d++)
                centers.at[k * (size - 1) + d] =
                    (float)(sums[k * size + d] / sums[k * size + size - 1]);
    }
}

void two_means(const struct features *features, int seed, float means[2][MAX_FEATURES])
{
    int width = features->width, height = features->height, channels = features->channels;
    struct point_planes points = sample_points(features, NULL, 0, 1 << 13, 0);
    struct centers centers = find_clusters(&points, 2, seed, NULL, NULL, NULL);
    const float *first = centers.at, *last = centers.at + (centers.count - 1) * channels;
    int64_t votes = first[0] <= last[0] ? 1 : -1; /* for the first, doubled; a tie goes to dark */
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += y == 0 || y == height - 1 ? 1 : MAX(width - 1, 1)) {
            float lean = 0;
            for (int c = 0; c < channels; c++)
                lean += (2 * features->plane[c][(size_t)y * width + x] - first[c] - last[c]) *
                        (first[c] - last[c]);
            votes += lean > 0 ? 2 : -2;
        }
    memcpy(means[votes < 0], first, channels * sizeof *first);
    memcpy(means[votes > 0], last, channels * sizeof *last);
}
