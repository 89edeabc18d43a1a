/* Regions grow from their seeds over the pixels that are like the seed's mean, most alike first. */
#include "segment/backdrop.h"
#include "segment/components.h"
#include "segment/sets.h"

#define DEFAULT_TOLERANCE 0.1F
enum { STEPS = 1024 };

static float *seed_means(const struct feature_image *image, const struct runs *seeds,
                         int32_t largest)
{
    size_t size = image->channels + 1;
    double *sums = frame_alloc((largest + 1) * size * sizeof *sums);
    float *means = frame_alloc((largest + 1) * size * sizeof *means), pixel[MAX_FEATURES + 1];
    pixel[image->channels] = 1;
    for (int y = 0; y < seeds->height; y++)
        for (size_t i = seeds->start[y]; i < seeds->start[y + 1]; i++)
            for (int x = seeds->items[i].begin; x < seeds->items[i].end; x++)
                for (size_t c = 0, known = feature_pixel(pixel, image, x, y); c < known * size; c++)
                    sums[seeds->items[i].label * size + c] += pixel[c];
    for (size_t i = 0; i < (largest + 1) * size; i++)
        means[i] = (float)(sums[i] / sums[i / size * size + size - 1]);
    return means;
}

/* With no rival, order does not matter: the region is a piece of a thresholded image. */
static struct source *grow_alone(const struct feature_image *image, const struct runs *seeds,
                                 const float *mean, float tolerance)
{
    struct backdrop plain = backdrop_plain(image, mean, tolerance);
    struct runs alike = runs_of(backdrop_mask(&plain, true), NULL, NULL);
    struct components pieces = find_components(&alike, false);
    bool *seeded = frame_alloc(pieces.count + 1);
    for (int y = 0; y < seeds->height; y++)
        for (size_t i = seeds->start[y], from = alike.start[y]; i < seeds->start[y + 1]; i++) {
            from = run_reaching(&alike, y, from, seeds->items[i].begin);
            for (size_t k = from;
                 k < alike.start[y + 1] && alike.items[k].begin < seeds->items[i].end; k++)
                seeded[pieces.of_run[k]] = true;
        }
    keep_components(&alike, pieces, seeded);
    return runs_image(&alike, KIND_MASK);
}

struct claim {
    int32_t x, y, label;
};

struct growth {
    const struct feature_image *image;
    const float *means;
    float tolerance;
    struct label_map map; /* while a pixel waits, minus the label that claimed it last */
    struct queue {
        struct claim *items;
        size_t count, capacity, taken;
    } queues[STEPS];
    int lowest;
};

static void offer(struct growth *growth, struct claim claim)
{
    int32_t *label = &growth->map.at[(size_t)claim.y * growth->map.width + claim.x];
    float pixel[MAX_FEATURES], squares = 0;
    if (*label > 0 || *label == -claim.label)
        return;
    *label = -claim.label;
    if (!feature_pixel(pixel, growth->image, claim.x, claim.y))
        return;
    const float *mean = growth->means + (size_t)claim.label * (growth->image->channels + 1);
    for (int c = 0; c < growth->image->channels; c++)
        squares += (pixel[c] - mean[c]) * (pixel[c] - mean[c]);
    float distance = sqrtf(squares);
    if (!(distance <= growth->tolerance))
        return;
    int step = (int)MIN(distance * (STEPS / 2.0F), STEPS - 1);
    *LIST_ADD(growth->queues[step]) = claim;
    growth->lowest = MIN(growth->lowest, step);
}

static void offer_neighbors(struct growth *growth, struct claim at)
{
    if (at.x > 0)
        offer(growth, (struct claim){ at.x - 1, at.y, at.label });
    if (at.x + 1 < growth->map.width)
        offer(growth, (struct claim){ at.x + 1, at.y, at.label });
    if (at.y > 0)
        offer(growth, (struct claim){ at.x, at.y - 1, at.label });
    if (at.y + 1 < growth->map.height)
        offer(growth, (struct claim){ at.x, at.y + 1, at.label });
}

static void grow_rivals(struct growth *growth, const struct runs *seeds)
{
    size_t width = seeds->width;
    int32_t *labels = memset(growth->map.at, 0, width * seeds->height * sizeof *labels);
    for (int offering = 0; offering < 2; offering++)
        for (int y = 0; y < seeds->height; y++)
            for (size_t i = seeds->start[y]; i < seeds->start[y + 1]; i++)
                for (int x = seeds->items[i].begin; x < seeds->items[i].end; x++)
                    if (offering)
                        offer_neighbors(growth, (struct claim){ x, y, seeds->items[i].label });
                    else
                        labels[y * width + x] = seeds->items[i].label;
    while (growth->lowest < STEPS) {
        struct queue *queue = &growth->queues[growth->lowest];
        if (queue->taken == queue->count) {
            queue->taken = queue->count = 0;
            growth->lowest++;
            continue;
        }
        struct claim claim = queue->items[queue->taken++];
        if (labels[claim.y * width + claim.x] <= 0) {
            labels[claim.y * width + claim.x] = claim.label;
            offer_neighbors(growth, claim);
        }
    }
    for (size_t i = 0; i < width * seeds->height; i++)
        labels[i] = MAX(labels[i], 0);
    for (int i = 0; i < STEPS; i++)
        free(growth->queues[i].items);
}

struct source *segment_grow(struct segment_job *job)
{
    struct feature_image image = job_plain_features(job);
    const struct runs *seeds = job->markers;
    source_load(image.source);
    int32_t largest = runs_largest_label(seeds);
    const float *means = seed_means(&image, seeds, largest);
    /* The margin keeps a difference of exactly the tolerance inside it. */
    float tolerance = 1e-6F + (isnan(job->threshold) ? DEFAULT_TOLERANCE
                                                     : (float)job->threshold * image.per_unit);
    if (largest == 1)
        return grow_alone(&image, seeds, means + image.channels + 1, tolerance);
    struct growth *growth = frame_alloc(sizeof *growth);
    *growth = (struct growth){ &image, means, tolerance, label_map_new(seeds->width, seeds->height),
                               .lowest = 0 };
    grow_rivals(growth, seeds);
    growth->map.count = largest + 1;
    return label_map_image(&growth->map, sets_new(largest + 1));
}
