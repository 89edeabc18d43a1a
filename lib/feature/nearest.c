#include "feature/nearest.h"

#include "base/random.h"
#include "base/threads.h"
#include "image/samples.h"
#include "math/buckets.h"

#include <math.h>

enum { GRAIN = 384, CODEBOOKS = 8, MOST_COMPARED_IN_FULL = 12000 };

struct packing {
    const struct feature_set *set;
    struct packed_descriptors *packed;
    const float *center;
    float gain;
};

static void pack_range(void *context, size_t begin, size_t end)
{
    const struct packing *job = context;
    int length = job->set->length, pairs = job->packed->pairs;
    for (size_t i = begin; i < end; i++) {
        const float *in = feature_descriptor(job->set, i);
        int16_t *out = job->packed->values + 2 * i * pairs;
        int32_t norm = 0;
        out[2 * pairs - 1] = 0;
        for (int k = 0; k < length; k++) {
            float value = (in[k] - job->center[k]) * job->gain;
            out[k] = (int16_t)(value + copysignf(0.5F, value));
            norm += out[k] * out[k];
        }
        job->packed->half_norms[i] = norm / 2;
    }
}

static double farthest_from(const float *center, const struct feature_set *set)
{
    double farthest = 0;
    for (size_t i = 0; i < set->count; i++) {
        const float *in = feature_descriptor(set, i);
        double sums[4] = { 0 };
        for (int k = 0; k < set->length; k += 4)
            UNROLLED_FOR (int j = 0; j < 4; j++) {
                double offset = k + j < set->length ? (double)in[k + j] - center[k + j] : 0;
                sums[j] += offset * offset;
            }
        farthest = fmax(farthest, sums[0] + sums[1] + sums[2] + sums[3]);
    }
    return sqrt(farthest);
}

/* Measured from one of the descriptors, so that a common offset costs no precision. Lengths up to
 * 2^14 keep every score within 32 bits. */
void pack_descriptors(struct packed_descriptors packed[2], const struct feature_set *first,
                      const struct feature_set *second)
{
    const float *center = first->count ? first->descriptors : second->descriptors;
    int exponent;
    frexp(fmax(farthest_from(center, first), farthest_from(center, second)), &exponent);
    double step = ldexp(1, MAX(exponent, -100) - 14);
    for (int i = 0; i < 2; i++) {
        const struct feature_set *set = i ? second : first;
        int pairs = divide_up(set->length, 2);
        packed[i] = (struct packed_descriptors){ xmalloc(set->count * pairs * 2 * sizeof(int16_t)),
                                                 xmalloc(set->count * sizeof(int32_t)), set->count,
                                                 pairs, false };
        parallel_ranges(set->count, 2048, pack_range,
                        &(struct packing){ set, &packed[i], center, (float)(1 / step) });
    }
}

struct packed_descriptors pack_bytes(const uint8_t *bytes, size_t count, int length)
{
    struct packed_descriptors packed = { xmalloc(count * length * sizeof(int16_t)),
                                         xmalloc(count * sizeof(int32_t)), count, length / 2,
                                         false };
    for (size_t i = 0; i < count; i++) {
        const uint8_t *restrict in = bytes + i * length;
        int16_t *restrict out = packed.values + i * length;
        int32_t norm = 0;
        for (int k = 0; k < length; k++) {
            out[k] = in[k];
            norm += out[k] * out[k];
        }
        packed.half_norms[i] = norm / 2;
    }
    return packed;
}

bool can_pack_coarsely(const struct feature_set *set)
{
    bool fits = set->length % 4 == 0 && set->length <= 128;
    for (size_t i = 0; fits && i < set->count; i++) {
        const float *values = feature_descriptor(set, i);
        int norm = 0, misfits = 0;
        for (int k = 0; k < set->length; k++) {
            int whole = values[k] >= 0 && values[k] <= UINT8_MAX ? (int)values[k] : 0;
            misfits += (float)whole != values[k];
            norm += whole * whole;
        }
        fits = !misfits && norm <= 528 * 528 && (norm >= 400 * 400 || !norm);
    }
    return fits;
}

struct packed_descriptors pack_coarsely(const struct feature_set *set)
{
    struct packed_descriptors packed = { xmalloc(set->count * set->length),
                                         xmalloc(set->count * sizeof(int32_t)), set->count,
                                         set->length / 4, true };
    for (size_t i = 0; i < set->count; i++) {
        uint8_t *bytes = (uint8_t *)packed.values + i * set->length;
        samples()->from_floats(bytes, feature_descriptor(set, i), set->length, SAMPLE_U8, 1 / 3.0F,
                               INT8_MAX);
        int32_t norm = 0;
        for (int k = 0; k < set->length; k++)
            norm += bytes[k] * bytes[k];
        packed.half_norms[i] = norm / 2;
    }
    return packed;
}

void packed_descriptors_free(struct packed_descriptors *packed)
{
    free(packed->values);
    free(packed->half_norms);
}

uint32_t *all_indices(size_t count)
{
    uint32_t *indices = xmalloc(count * sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = (uint32_t)i;
    return indices;
}

static struct nearest *none_nearest(size_t count)
{
    struct nearest *results = xmalloc(count * sizeof *results);
    for (size_t i = 0; i < count; i++)
        results[i] = NO_NEAREST;
    return results;
}

struct full_search {
    struct descriptor_subset queries, candidates;
    struct nearest *results;
};

static void search_range(void *context, size_t begin, size_t end)
{
    const struct full_search *job = context;
    struct descriptor_subset some = { job->queries.from, job->queries.indices + begin,
                                      end - begin };
    ISA_PICK(nearest_scan)(job->results + begin, some, job->candidates);
}

static struct nearest *search_in_full(struct descriptor_subset queries,
                                      struct descriptor_subset candidates)
{
    struct full_search job = { queries, candidates, none_nearest(queries.count) };
    parallel_ranges(queries.count, GRAIN, search_range, &job);
    return job.results;
}

/* Places in a subset, by the candidate that they are nearest (or second nearest) to. */
static struct buckets group_by_center(const struct nearest *centers, size_t count, int rank,
                                      size_t candidates)
{
    return buckets_by_key((const int *)centers->index + rank, sizeof *centers, count,
                          (int)candidates);
}

struct cell_search {
    struct full_search all;
    const uint32_t *centers;
    struct buckets queries, candidates;
};

static void search_cell(void *context, int cell)
{
    const struct cell_search *job = context;
    int center = (int)job->centers[cell];
    const int *places = job->queries.items + job->queries.starts[center];
    const int *members = job->candidates.items + job->candidates.starts[center];
    size_t count = (size_t)bucket_size(&job->queries, center);
    uint32_t *indices = xmalloc(count * sizeof *indices);
    struct nearest *results = xmalloc(count * sizeof *results);
    for (size_t i = 0; i < count; i++) {
        indices[i] = job->all.queries.indices[places[i]];
        results[i] = job->all.results[places[i]];
    }
    ISA_PICK(nearest_scan)
    (results, (struct descriptor_subset){ job->all.queries.from, indices, count },
     (struct descriptor_subset){ job->all.candidates.from, (const uint32_t *)members,
                                 (size_t)bucket_size(&job->candidates, center) });
    for (size_t i = 0; i < count; i++)
        job->all.results[places[i]] = results[i];
    free(indices);
    free(results);
}

/* Random candidates serve as centres, and each query visits the cells of its nearest two. */
static void search_codebook(struct full_search all, uint64_t key)
{
    size_t count = all.candidates.count, cell_count = (size_t)sqrt((double)count);
    size_t spacing = count / cell_count;
    uint32_t *chosen = xmalloc(cell_count * sizeof *chosen);
    for (uint32_t c = 0; c < cell_count; c++)
        chosen[c] = (uint32_t)(c * spacing + random_bits(key, c) % spacing);
    struct descriptor_subset centers = { all.candidates.from, chosen, cell_count };
    struct nearest *homes = search_in_full(all.candidates, centers);
    struct nearest *visits = search_in_full(all.queries, centers);
    struct cell_search job = { .all = all,
                               .centers = chosen,
                               .candidates = group_by_center(homes, count, 0, count) };
    for (int rank = 0; rank < 2; rank++) {
        job.queries = group_by_center(visits, all.queries.count, rank, count);
        parallel_for((int)cell_count, search_cell, &job);
        buckets_free(&job.queries);
    }
    buckets_free(&job.candidates);
    free(chosen);
    free(homes);
    free(visits);
}

struct nearest *find_nearest(struct descriptor_subset queries,
                             const struct packed_descriptors *candidates, bool exact)
{
    uint32_t *indices = all_indices(candidates->count);
    struct full_search all = { queries, { candidates, indices, candidates->count }, NULL };
    if (exact || MIN(queries.count, candidates->count) <= MOST_COMPARED_IN_FULL) {
        all.results = search_in_full(queries, all.candidates);
    } else {
        all.results = none_nearest(queries.count);
        for (int i = 0; i < CODEBOOKS; i++)
            search_codebook(all, random_key(0, i));
    }
    free(indices);
    return all.results;
}
