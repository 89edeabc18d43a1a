#include "learn/word_bag.h"

#include "base/threads.h"
#include "feature/descriptor_means.h"
#include "feature/padded_plane.h"
#include "feature/sift_descriptor.h"
#include "math/shuffle.h"

#include <math.h>

enum { SCALES = 2, MOST_STEPS = 24, MOST_POINTS = SCALES * MOST_STEPS * MOST_STEPS };

struct dense_sift {
    int count;
    uint8_t quarter[MOST_POINTS];
    uint8_t values[MOST_POINTS][SIFT_LENGTH];
};

static void describe_level(struct dense_sift *sift, const struct padded_plane *level)
{
    struct gray_plane plane = { level->origin, level->width, level->height, level->stride };
    int step = CLAMP(MIN(plane.width, plane.height) / 8, 3, 6);
    int columns = CLAMP(plane.width / step, 1, MOST_STEPS);
    int rows = CLAMP(plane.height / step, 1, MOST_STEPS);
    for (int j = 0; j < rows; j++)
        for (int i = 0; i < columns; i++, sift->count++) {
            float x = ((float)i + 0.5F) / (float)columns, y = ((float)j + 0.5F) / (float)rows;
            float values[SIFT_LENGTH];
            sift_describe(&plane, x * (float)plane.width - 0.5F, y * (float)plane.height - 0.5F,
                          step < 6 ? 1 : 1.5F, 0, values);
            for (int k = 0; k < SIFT_LENGTH; k++)
                sift->values[sift->count][k] = (uint8_t)values[k];
            sift->quarter[sift->count] = (uint8_t)((x > 0.5F) + 2 * (y > 0.5F));
        }
}

static struct dense_sift *dense_sift(const struct image *picture, struct input_shape shape)
{
    shape.channels = 1;
    float *levels = buffer_alloc(shape_samples(shape) * sizeof *levels);
    picture_levels(levels, picture, shape);
    struct padded_plane base = padded_plane_alloc(shape.width, shape.height);
    for (int y = 0; y < shape.height; y++)
        memcpy(plane_row(&base, y), levels + (size_t)y * shape.width, shape.width * sizeof *levels);
    fill_plane_border(&base, (struct span){ 0, shape.height });
    buffer_free(levels);
    struct plane_pyramid pyramid = plane_pyramid_build(base, SCALES, 8);
    struct dense_sift *sift = xmalloc(sizeof *sift);
    sift->count = 0;
    for (int i = 0; i < pyramid.count; i++)
        describe_level(sift, &pyramid.levels[i]);
    plane_pyramid_free(&pyramid);
    return sift;
}

struct sampling {
    const struct image *pictures;
    const int *order;
    struct input_shape shape;
    int each, seed;
    uint8_t (*samples)[SIFT_LENGTH];
};

static void sample_picture(void *context, int index)
{
    const struct sampling *job = context;
    struct dense_sift *sift = dense_sift(&job->pictures[job->order[index]], job->shape);
    for (int i = 0; i < job->each; i++)
        memcpy(job->samples[(size_t)index * job->each + i],
               sift->values[random_bits(random_key(job->seed, index), i) % MAX(sift->count, 1)],
               SIFT_LENGTH);
    free(sift);
}

uint8_t *words_learn(const struct image *pictures, int picture_count, struct input_shape shape,
                     int count, int seed)
{
    enum { MOST_PICTURES = 500, SAMPLES_FOR_A_WORD = 80, ROUNDS = 8 };
    int *order = random_order(picture_count, random_key(seed, 1));
    int used = MIN(picture_count, MOST_PICTURES);
    int each = MIN(divide_up(count * SAMPLES_FOR_A_WORD, used), MAX(MOST_POINTS, count));
    size_t total = (size_t)used * each, bytes = (size_t)count * SIFT_LENGTH;
    struct sampling job = { pictures, order, shape, each, seed, xmalloc(total * SIFT_LENGTH) };
    parallel_for(used, sample_picture, &job);
    struct packed_descriptors samples = pack_bytes(job.samples[0], total, SIFT_LENGTH);
    uint32_t *indices = all_indices(total);
    struct packed_descriptors means =
        descriptor_means((struct descriptor_subset){ &samples, indices, total }, count, ROUNDS);
    uint8_t *words = xmalloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        words[i] = (uint8_t)means.values[i];
    packed_descriptors_free(&means);
    packed_descriptors_free(&samples);
    free(indices);
    free(job.samples);
    free(order);
    return words;
}

void word_bag(float *out, const struct image *picture, struct input_shape shape,
              const struct packed_descriptors *words)
{
    struct dense_sift *sift = dense_sift(picture, shape);
    struct packed_descriptors packed = pack_bytes(sift->values[0], sift->count, SIFT_LENGTH);
    uint32_t *indices = all_indices(sift->count);
    struct nearest *nearest =
        find_nearest((struct descriptor_subset){ &packed, indices, sift->count }, words, true);
    memset(out, 0, BAG_REGIONS * words->count * sizeof *out);
    for (int i = 0; i < sift->count; i++)
        for (int rank = 0; rank < 2 && nearest[i].index[rank] != NO_NEIGHBOR; rank++) {
            float vote = rank ? 0.4F : 0.6F; /* the runner-up softens the cells' borders */
            out[nearest[i].index[rank]] += vote;
            out[(1 + sift->quarter[i]) * words->count + nearest[i].index[rank]] += vote;
        }
    for (size_t i = 0; i < BAG_REGIONS * words->count; i++)
        out[i] = sqrtf(out[i] / (float)sift->count);
    free(nearest);
    free(indices);
    packed_descriptors_free(&packed);
    free(sift);
}
