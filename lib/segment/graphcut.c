/* An object by minimum cuts. Two means need one cut. Learned colour models take turns with cuts,
 * as in GrabCut, on a small copy; each larger copy is then cut again near the boundary. */
#include "base/fail.h"
#include "base/threads.h"
#include "image/statistics.h"
#include "segment/mixture.h"
#include "segment/morphology.h"
#include "segment/outlines.h"
#include "segment/potts.h"
#include "segment/segment.h"

enum { BACKGROUND, OBJECT, OPEN };
enum { LEARNING_PIXELS = 40000, MODEL_SAMPLES = 6000, MOST_ROUNDS = 12, BAND = 4 };
#define PER_NAT (POTTS_UNIT / 50.0F) /* the cost of making a pixel e times less likely */
#define MEANS_PULL 100.0F            /* nats by which a pixel at one mean prefers it */

struct cutting {
    struct segment_job *job;
    struct mixture *models; /* of the background and the object */
    double smoothness;
};

struct layer {
    struct features features;
    uint16_t *given; /* BACKGROUND, OBJECT or OPEN */
    struct potts potts;
    int32_t *gains;
};

static size_t pixels_of(const struct layer *layer)
{
    return (size_t)layer->features.width * layer->features.height;
}

struct weighing {
    const struct layer *layer;
    const struct mixture *models;
    const struct source *band; /* if not NULL, only its pixels are open */
    int64_t *base;             /* by row: the cost before the cut */
};

/* Open pixels go to the background, and learn what they would gain as the object. */
static void weigh_rows(void *context, size_t top, size_t bottom)
{
    enum { RUN = 32 };
    const struct weighing *weighing = context;
    const struct layer *layer = weighing->layer;
    int width = layer->features.width;
    float costs[2][RUN];
    int32_t parts[RUN];
    for (size_t y = top; y < bottom; y++)
        for (int x = 0; x < width; x += RUN) {
            int count = MIN(RUN, width - x), needed = !weighing->band;
            const uint8_t *near = weighing->band ? weighing->band->row[y] + x : NULL;
            size_t first = y * width + x;
            for (int i = 0; i < count; i++) {
                layer->gains[first + i] = KEEPS_LABEL;
                needed |= near ? near[i] : 0;
            }
            if (!needed)
                continue;
            struct point_planes points = row_points(&layer->features, x, (int)y, count, NULL, NULL);
            for (int k = 0; k < 2; k++)
                ISA_PICK(mixture_costs)(costs[k], parts, &weighing->models[k], &points);
            for (int i = 0; i < count; i++) {
                int given = layer->given[first + i];
                int32_t cost[] = { (int32_t)MIN(costs[0][i] * PER_NAT, 1e8F),
                                   (int32_t)MIN(costs[1][i] * PER_NAT, 1e8F) };
                weighing->base[y] += cost[given == OBJECT];
                if (given == OPEN && (!near || near[i])) {
                    layer->potts.labels[first + i] = BACKGROUND;
                    layer->gains[first + i] = cost[0] - cost[1];
                }
            }
        }
}

/* Returns the energy, in nats, if there is no band. */
static double cut(const struct layer *layer, const struct mixture *models,
                  const struct source *band)
{
    int height = layer->features.height;
    struct weighing weighing = { layer, models, band, frame_alloc(height * sizeof(int64_t)) };
    parallel_ranges(height, job_rows(layer->features.width), weigh_rows, &weighing);
    potts_expand(&layer->potts, OBJECT, layer->gains);
    if (band)
        return NAN;
    int64_t energy = potts_boundary_cost(&layer->potts);
    for (int y = 0; y < height; y++)
        energy += weighing.base[y];
    for (size_t i = 0; i < pixels_of(layer); i++)
        energy -= layer->given[i] == OPEN && layer->potts.labels[i] ? layer->gains[i] : 0;
    return (double)energy / PER_NAT;
}

static void prepare(struct layer *layer, const struct cutting *cutting)
{
    layer->potts = potts_new(&layer->features, cutting->job->neighbors, cutting->smoothness);
    layer->gains = frame_buffer(pixels_of(layer) * sizeof *layer->gains);
    for (size_t i = 0; i < pixels_of(layer); i++)
        layer->potts.labels[i] = layer->given[i] == OBJECT;
}

static void fit_models(const struct cutting *cutting, const struct layer *layer,
                       const uint16_t *labels)
{
    for (int k = 0; k < 2; k++) {
        struct point_planes points = sample_points(&layer->features, labels, k, MODEL_SAMPLES, 0);
        mixture_fit(&cutting->models[k], &points, cutting->job->seed);
    }
}

static size_t count_of(const uint16_t *labels, size_t pixels, int label)
{
    size_t count = 0;
    for (size_t i = 0; i < pixels; i++)
        count += labels[i] == label;
    return count;
}

/* What the first models learn from. With no background given, the border stands in for it. */
static uint16_t *first_guess(const struct layer *layer, bool open_is_object)
{
    int width = layer->features.width, height = layer->features.height;
    bool has_background = count_of(layer->given, pixels_of(layer), BACKGROUND);
    open_is_object |= !count_of(layer->given, pixels_of(layer), OBJECT);
    uint16_t *guess = frame_buffer(pixels_of(layer) * sizeof *guess);
    for (int y = 0, i = 0; y < height; y++)
        for (int x = 0; x < width; x++, i++) {
            bool on_rim =
                MIN(MIN(x, width - 1 - x), MIN(y, height - 1 - y)) <= MIN(width, height) / 50;
            guess[i] = layer->given[i] != OPEN     ? layer->given[i]
                       : on_rim && !has_background ? BACKGROUND
                       : open_is_object            ? OBJECT
                                                   : OPEN;
        }
    return guess;
}

/* A box holds background too. The third of it that is most like the outside is taken for that,
 * and only the least like third for the object. */
static void thin_guess(const struct cutting *cutting, const struct layer *layer, uint16_t *guess)
{
    struct point_planes points =
        sample_points(&layer->features, guess, BACKGROUND, MODEL_SAMPLES, 0);
    mixture_fit(&cutting->models[BACKGROUND], &points, cutting->job->seed);
    struct image_info info =
        picture_info(layer->features.width, layer->features.height, 1, DEPTH_FLOAT);
    struct image image = frame_image(&info);
    float *costs = (float *)image.pixels;
    points = row_points(&layer->features, 0, 0, (int)pixels_of(layer), NULL, NULL);
    ISA_PICK(mixture_costs)(costs, layer->gains, &cutting->models[BACKGROUND], &points);
    for (size_t i = 0; i < pixels_of(layer); i++)
        costs[i] = layer->given[i] == OPEN && guess[i] == OBJECT ? costs[i] : NAN;
    double bounds[2];
    measure_quantiles(source_of_image(&image), (struct selection){ 0, false },
                      (double[]){ 1 / 3.0, 2 / 3.0 }, 2, bounds);
    for (size_t i = 0; i < pixels_of(layer); i++)
        guess[i] = costs[i] < bounds[0] ? BACKGROUND : costs[i] < bounds[1] ? OPEN : guess[i];
    cutting->models[BACKGROUND].count = 0;
}

/* A round that does not lower the energy is undone. */
static void learn(const struct cutting *cutting, struct layer *layer)
{
    size_t bytes = pixels_of(layer) * sizeof(uint16_t);
    uint16_t *before = first_guess(layer, cutting->job->box.width);
    struct mixture *earlier = frame_buffer(2 * sizeof *earlier);
    cutting->models[0].count = cutting->models[1].count = 0;
    cutting->job->energies.count = 0;
    layer->potts.flows = frame_alloc(pixels_of(layer) * sizeof *layer->potts.flows);
    thin_guess(cutting, layer, before);
    double lowest = INFINITY;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        memcpy(earlier, cutting->models, 2 * sizeof *earlier);
        fit_models(cutting, layer, before);
        double energy = cut(layer, cutting->models, NULL);
        if (energy >= lowest) {
            memcpy(cutting->models, earlier, 2 * sizeof *earlier);
            memcpy(layer->potts.labels, before, bytes);
            break;
        }
        note_energy(cutting->job, lowest = energy);
        size_t changed = 0;
        for (size_t i = 0; i < pixels_of(layer); i++)
            changed += before[i] != layer->potts.labels[i];
        memcpy(before, layer->potts.labels, bytes);
        if (changed <= pixels_of(layer) / 2000)
            break;
    }
}

static struct source *labels_source(const struct layer *layer)
{
    struct image image = { labels_info(layer->features.width, layer->features.height, UINT16_MAX),
                           (uint8_t *)layer->potts.labels };
    return source_of_image(&image);
}

/* A mark on any of four pixels marks the one that stands for them. */
static struct layer halved(const struct layer *layer)
{
    struct layer half = { .features = features_halved(&layer->features) };
    size_t width = layer->features.width;
    half.given = frame_buffer(pixels_of(&half) * sizeof *half.given);
    for (size_t i = 0; i < pixels_of(&half); i++)
        half.given[i] = OPEN;
    for (size_t y = 0; y < (size_t)layer->features.height; y++)
        for (size_t x = 0; x < width; x++) {
            uint16_t given = layer->given[y * width + x];
            uint16_t *coarse = &half.given[y / 2 * half.features.width + x / 2];
            *coarse = given == OPEN || *coarse == OBJECT ? *coarse : given;
        }
    return half;
}

static void solve(const struct cutting *cutting, struct layer *layer)
{
    size_t open = count_of(layer->given, pixels_of(layer), OPEN), width = layer->features.width;
    prepare(layer, cutting);
    if (open <= LEARNING_PIXELS &&
        (pixels_of(layer) <= 16 * (size_t)LEARNING_PIXELS || open <= 4096)) {
        learn(cutting, layer);
        return;
    }
    struct layer half = halved(layer);
    solve(cutting, &half);
    for (size_t y = 0; y < (size_t)layer->features.height; y++)
        for (size_t x = 0; x < width; x++)
            if (layer->given[y * width + x] == OPEN)
                layer->potts.labels[y * width + x] =
                    half.potts.labels[y / 2 * half.features.width + x / 2];
    struct source *band =
        morph(boundary_mask(labels_source(layer)), MORPH_DILATE, MORPH_SQUARE, BAND);
    source_load(band);
    fit_models(cutting, layer, layer->potts.labels);
    cut(layer, cutting->models, band);
}

static void cut_by_means(const struct cutting *cutting, struct layer *layer,
                         const struct feature_image *image)
{
    int channels = image->channels;
    float means[2][MAX_FEATURES] = { 0 }, apart = 0;
    for (int k = 0; k < 2; k++)
        means[k][0] = ((float)cutting->job->means[k] - image->offset[0]) * image->scale;
    if (isnan(cutting->job->means[0]))
        two_means(&layer->features, cutting->job->seed, means);
    for (int c = 0; c < channels; c++)
        apart += (means[1][c] - means[0][c]) * (means[1][c] - means[0][c]);
    for (int k = 0; k < 2; k++)
        mixture_set_round(&cutting->models[k], means[k], channels,
                          MEANS_PULL / fmaxf(apart, 1e-8F));
    prepare(layer, cutting);
    note_energy(cutting->job, cut(layer, cutting->models, NULL));
}

/* Labels up to `last_object` mark the object, and the others the background. */
static void mark(uint16_t *given, const struct runs *runs, int32_t last_object, int object)
{
    for (int y = 0; runs && y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++)
            for (int x = runs->items[i].begin; x < runs->items[i].end; x++)
                given[(size_t)y * runs->width + x] =
                    runs->items[i].label <= last_object ? object : BACKGROUND;
}

static uint16_t *given_pixels(const struct segment_job *job)
{
    struct segment_job unmarked = *job;
    unmarked.markers = NULL;
    struct runs box = job_start(&unmarked);
    uint16_t *given = frame_alloc((size_t)box.width * box.height * sizeof *given);
    int32_t lowest = INT32_MAX;
    for (size_t i = 0; job->markers && !job->background && i < job->markers->count; i++)
        lowest = MIN(lowest, job->markers->items[i].label);
    mark(given, &box, 1, OPEN);
    mark(given, job->markers, lowest, OBJECT);
    mark(given, job->background, 0, BACKGROUND);
    return given;
}

struct source *segment_graphcut(struct segment_job *job)
{
    bool has_means = !isnan(job->means[0]);
    struct feature_image image =
        feature_image_of(job->picture, has_means ? FEATURES_GRAY : job->feature_kind, job->sigma);
    struct layer layer = { .features = features_load(&image), .given = given_pixels(job) };
    struct cutting cutting = { job, frame_alloc(2 * sizeof(struct mixture)), job->smoothness };
    if (has_means || !(job->box.width || job->markers || job->background)) {
        cut_by_means(&cutting, &layer, &image);
    } else {
        /* The cost of its boundary can shrink a faint or small object to nothing. */
        size_t marked = count_of(layer.given, pixels_of(&layer), OBJECT), found = marked;
        for (int attempt = 0; attempt < 3 && found == marked; attempt++, cutting.smoothness /= 4) {
            solve(&cutting, &layer);
            found = count_of(layer.potts.labels, pixels_of(&layer), OBJECT);
        }
        if (!found)
            fail_no_answer("%s: nothing stands out from the background; mark the object with --at",
                           image_name(&job->picture->info));
    }
    struct runs object = runs_of(labels_source(&layer), NULL, NULL);
    return runs_image(&object, KIND_MASK);
}
