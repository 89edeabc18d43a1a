/* A discrete level set. The contour lies between the pixels of two phases, so it splits and joins
 * freely. Its length is measured through a Gaussian, as the weight of the pairs of pixels that it
 * parts. A pixel beside it changes phase when that lowers the energy, so only the front costs time.
 *
 * By means, this is Chan and Vese's model. By contrast it is a geodesic active contour with a
 * balloon force: pairs weigh less on edges, and so does the area. */
#include "base/fail.h"
#include "base/threads.h"
#include "segment/clusters.h"
#include "segment/segment.h"

enum { REACH = 3, TAPS = 8, MOST_ROUNDS = 500 };
static const float BELL[TAPS] = { 0.0366F, 0.1113F, 0.2167F, 0.2708F, 0.2167F, 0.1113F, 0.0366F };
#define PINNING 0.2 /* the force that a straight front withstands, for each unit of smoothness */

enum { INSIDE = 1, LISTED = 2, RIM = 4 };

struct front {
    struct features features;
    ptrdiff_t stride; /* of the planes below, which have a rim of REACH */
    uint8_t *state;
    float *weights; /* of a pixel in its pairs, negative outside */
    float *field;   /* the weights blurred, its own included */
    bool by_means;
    float length_weight, balloon, data_weight;
    float means[2][MAX_FEATURES];
    double sums[2][MAX_FEATURES + 1];
    LIST(ptrdiff_t) listed;
};

static ptrdiff_t place_of(const struct front *front, int x, int y)
{
    return (y + REACH) * front->stride + x + REACH;
}

static size_t pixel_of(const struct front *front, ptrdiff_t place)
{
    ptrdiff_t row = place / front->stride;
    return (row - REACH) * front->features.width + (place - row * front->stride - REACH);
}

static float squared_miss(const struct front *front, size_t pixel, int phase)
{
    float sum = 0;
    for (int c = 0; c < front->features.channels; c++) {
        float miss = front->features.plane[c][pixel] - front->means[phase][c];
        sum += miss * miss;
    }
    return sum;
}

/* What the pixel adds to the energy, apart from length, in that phase. */
static float area_cost(const struct front *front, ptrdiff_t place, size_t pixel, int phase)
{
    return front->by_means
               ? front->data_weight * squared_miss(front, pixel, phase)
               : (float)phase * front->balloon * front->weights[place] * front->weights[place];
}

/* The weight of its pairs with its own phase, less that with the other. */
static float agreement(const struct front *front, ptrdiff_t place)
{
    float own = front->weights[place];
    return own * (front->field[place] - BELL[REACH] * BELL[REACH] * own);
}

static void count_pixel(struct front *front, size_t pixel, int phase, double times)
{
    for (int c = 0; c < front->features.channels; c++)
        front->sums[phase][c] += times * front->features.plane[c][pixel];
    front->sums[phase][MAX_FEATURES] += times;
}

static void update_means(struct front *front, int phase)
{
    for (int c = 0; c < front->features.channels && front->sums[phase][MAX_FEATURES] > 0; c++)
        front->means[phase][c] = (float)(front->sums[phase][c] / front->sums[phase][MAX_FEATURES]);
}

static bool is_on_front(const struct front *front, ptrdiff_t place)
{
    const uint8_t *at = front->state + place;
    uint8_t around[] = { at[-1], at[1], at[-front->stride], at[front->stride] }, other = 0;
    for (int i = 0; i < 4; i++)
        other |= (around[i] ^ *at) & !(front->by_means && around[i] & RIM);
    return other & INSIDE;
}

static void enlist(struct front *front, ptrdiff_t place)
{
    if (!(front->state[place] & (LISTED | RIM)) && is_on_front(front, place)) {
        front->state[place] |= LISTED;
        *LIST_ADD(front->listed) = place;
    }
}

static bool try_flip(struct front *front, ptrdiff_t place)
{
    size_t pixel = front->by_means ? pixel_of(front, place) : 0;
    int phase = front->state[place] & INSIDE;
    float change = front->length_weight * agreement(front, place) +
                   area_cost(front, place, pixel, !phase) - area_cost(front, place, pixel, phase);
    if (!(change < -1e-4F * fabsf(front->weights[place])))
        return false;
    front->state[place] ^= INSIDE;
    float step = 2 * (front->weights[place] = -front->weights[place]);
    for (int v = 0; v <= 2 * REACH; v++) {
        float *row = front->field + place + (v - REACH) * front->stride - REACH;
        for (int u = 0; u < TAPS; u++)
            row[u] += step * BELL[v] * BELL[u];
    }
    if (front->by_means) {
        count_pixel(front, pixel, phase, -1);
        count_pixel(front, pixel, !phase, 1);
    }
    return true;
}

/* Pixels that the front reaches are tried in the same round. Returns whether any changed. */
static bool advance(struct front *front)
{
    size_t kept = 0;
    bool moved = false;
    for (size_t i = 0; i < front->listed.count; i++) {
        ptrdiff_t place = front->listed.items[i];
        if (is_on_front(front, place) && try_flip(front, place)) {
            moved = true;
            enlist(front, place - 1);
            enlist(front, place + 1);
            enlist(front, place - front->stride);
            enlist(front, place + front->stride);
        }
        if (is_on_front(front, place))
            front->listed.items[kept++] = place;
        else
            front->state[place] &= ~LISTED;
    }
    front->listed.count = kept;
    return moved;
}

/* Summed afresh from the pairs, which is slow, so that it checks the running field. */
static double energy_of(const struct front *front)
{
    double energy = 0;
    for (int y = 0; y < front->features.height; y++)
        for (int x = 0; x < front->features.width; x++) {
            ptrdiff_t place = place_of(front, x, y);
            float parted = 0, own = front->weights[place];
            for (int v = 0; v <= 2 * REACH && own > 0; v++)
                for (int u = 0; u <= 2 * REACH; u++)
                    parted -=
                        BELL[v] * BELL[u] *
                        MIN(front->weights[place + (v - REACH) * front->stride + u - REACH], 0);
            energy += front->length_weight * own * parted +
                      area_cost(front, place, (size_t)y * front->features.width + x,
                                front->state[place] & INSIDE);
        }
    return energy;
}

static void blur_rows(void *context, size_t top, size_t bottom)
{
    const struct front *front = context;
    ptrdiff_t stride = front->stride;
    float *restrict columns = xmalloc(stride * sizeof *columns);
    for (size_t y = top; y < bottom; y++) {
        const float *weights = front->weights + y * stride;
        float *restrict field = front->field + place_of(front, 0, (int)y);
        for (ptrdiff_t x = 0; x < stride; x++) {
            float sum = 0;
            UNROLLED_FOR (int v = 0; v <= 2 * REACH; v++)
                sum += BELL[v] * weights[v * stride + x];
            columns[x] = sum;
        }
        for (int x = 0; x < front->features.width; x++) {
            float sum = 0;
            UNROLLED_FOR (int u = 0; u <= 2 * REACH; u++)
                sum += BELL[u] * columns[x + u];
            field[x] = sum;
        }
    }
    free(columns);
}

/* Beyond the picture, edges see the outside and means see nothing. `start` may be NULL. */
static void lay_out(struct front *front, const struct runs *start, const float *stopping)
{
    int width = front->features.width, height = front->features.height;
    front->stride = width + TAPS;
    size_t size = front->stride * (height + 2 * REACH);
    front->state = memset(frame_buffer(size), RIM, size);
    front->weights = frame_alloc(size * sizeof(float));
    front->field = frame_alloc(size * sizeof(float));
    for (size_t i = 0; stopping && i < size; i++)
        front->weights[i] = -1;
    for (int y = 0; y < height; y++) {
        uint8_t *state = memset(front->state + place_of(front, 0, y), 0, width);
        float *weights = front->weights + place_of(front, 0, y);
        size_t first = (size_t)y * width;
        for (size_t i = start ? start->start[y] : 0; start && i < start->start[y + 1]; i++)
            memset(state + start->items[i].begin, INSIDE,
                   start->items[i].end - start->items[i].begin);
        for (int x = 0; x < width && !start; x++)
            state[x] = squared_miss(front, first + x, 1) < squared_miss(front, first + x, 0);
        for (int x = 0; x < width; x++)
            weights[x] =
                (state[x] ? 1.0F : -1.0F) * (stopping ? sqrtf(stopping[first + x]) + 1e-3F : 1);
        for (int x = 0; x < width && front->by_means; x++)
            count_pixel(front, first + x, state[x], 1);
    }
    parallel_ranges(height, job_rows(width), blur_rows, front);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            enlist(front, place_of(front, x, y));
}

/* A loose start holds background too, so its mean moves to the part that is unlike the outside.
 * The weights then follow the contrast and the noise, and stay fixed. */
static void settle_means(struct front *front, bool has_start)
{
    const struct features *features = &front->features;
    size_t pixels = (size_t)features->width * features->height, few = MIN(pixels, 1 << 14);
    double spread = 0, apart = 0;
    for (int phase = 0; phase < 2 && has_start; phase++)
        update_means(front, phase);
    for (int round = 0; round < 5; round++) {
        double sums[MAX_FEATURES] = { 0 }, count = spread = 0;
        for (size_t i = 0; i < few; i++) {
            size_t pixel = spread_pixel(pixels, few, i);
            float misses[] = { squared_miss(front, pixel, 0), squared_miss(front, pixel, 1) };
            int x = (int)(pixel % features->width), y = (int)(pixel / features->width);
            bool counts = front->state[place_of(front, x, y)] & INSIDE && misses[1] < misses[0];
            spread += MIN(misses[0], misses[1]) / (double)few;
            count += counts;
            for (int c = 0; c < features->channels && counts; c++)
                sums[c] += features->plane[c][pixel];
        }
        for (int c = 0; c < features->channels && count >= 8; c++)
            front->means[1][c] = (float)(sums[c] / count);
    }
    for (int c = 0; c < features->channels; c++)
        apart += pow(front->means[1][c] - front->means[0][c], 2);
    front->data_weight = (float)(1 / fmax(apart, 1e-6));
    front->length_weight *= (float)fmin(1.3 + 12 * spread * front->data_weight, 3.5);
}

struct source *segment_levelset(struct segment_job *job)
{
    struct front front = { .features = job_features(job),
                           .by_means = job->by != BY_CONTRAST,
                           .length_weight = (float)job->smoothness,
                           .balloon = (job->inflate ? -1.0F : 1.0F) *
                                      (float)(0.1 + 1.5 * PINNING * job->smoothness) };
    int width = front.features.width, height = front.features.height;
    bool has_start = !front.by_means || job->markers || job->box.width;
    struct runs start = job_start(job);
    if (front.by_means)
        two_means(&front.features, job->seed, front.means);
    lay_out(&front, has_start ? &start : NULL,
            front.by_means ? NULL
                           : edge_stopping(&front.features, job->sigma, job->threshold, false));
    if (front.by_means)
        settle_means(&front, has_start);
    for (int round = 0, moved = true; moved && round < MOST_ROUNDS; round++) {
        if (job->wants_energies)
            note_energy(job, energy_of(&front));
        moved = advance(&front);
        for (int phase = 0; phase < 2 && front.by_means; phase++)
            update_means(&front, phase);
    }
    free(front.listed.items);
    struct image_info info = mask_info(width, height);
    struct image mask = frame_image(&info);
    for (int y = 0; y < height; y++) {
        const uint8_t *state = front.state + place_of(&front, 0, y);
        for (int x = 0; x < width; x++)
            mask.pixels[(size_t)y * width + x] = -(state[x] & INSIDE);
    }
    if (has_start && !memchr(mask.pixels, UINT8_MAX, (size_t)width * height))
        fail_no_answer("%s: the contour met nothing and vanished", image_name(&job->picture->info));
    return source_of_image(&mask);
}
