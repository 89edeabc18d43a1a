/* The two nearest neighbours among descriptors, in 16-bit integers. */
#pragma once

#include "base/isa.h"
#include "feature/feature_set.h"

struct packed_descriptors {
    int16_t *values; /* 2 * pairs for each descriptor */
    int32_t *half_norms;
    size_t count;
    int pairs;
    /* Each value is instead two bytes below 128, and no descriptor is longer than 181. Such are
     * compared twice as fast, but only with each other. */
    bool bytes;
};

/* Both to one scale, which keeps small whole numbers exact. */
void pack_descriptors(struct packed_descriptors packed[2], const struct feature_set *first,
                      const struct feature_set *second);
/* From descriptors of an even length that are bytes. */
struct packed_descriptors pack_bytes(const uint8_t *bytes, size_t count, int length);

/* Whether the descriptors are like SIFT's, which lose next to nothing at a third of their size. */
bool can_pack_coarsely(const struct feature_set *set);
/* As `bytes`, at a third of their size. */
struct packed_descriptors pack_coarsely(const struct feature_set *set);
void packed_descriptors_free(struct packed_descriptors *packed);

static inline struct packed_descriptors packed_first(struct packed_descriptors packed, size_t most)
{
    packed.count = MIN(packed.count, most);
    return packed;
}

/* Some of the descriptors, by index. */
struct descriptor_subset {
    const struct packed_descriptors *from;
    const uint32_t *indices;
    size_t count;
};

/* A score is the query's half norm less half the squared distance. Nearest first. */
struct nearest {
    int32_t score[2];
    uint32_t index[2];
};

#define NO_NEIGHBOR UINT32_MAX
#define NO_NEAREST ((struct nearest){ { INT32_MIN, INT32_MIN }, { NO_NEIGHBOR, NO_NEIGHBOR } })

/* Ties go to the lower index, so the order of offers does not matter. */
static inline void nearest_offer(struct nearest *best, int32_t score, uint32_t index)
{
    if (score < best->score[1] || index == best->index[0] ||
        (score == best->score[1] && index >= best->index[1]))
        return;
    bool leads = score > best->score[0] || (score == best->score[0] && index < best->index[0]);
    best->score[1] = leads ? best->score[0] : score;
    best->index[1] = leads ? best->index[0] : index;
    best->score[0] = leads ? score : best->score[0];
    best->index[0] = leads ? index : best->index[0];
}

/* Compares every pair, on the calling thread, and improves out[i] for the i-th query. */
typedef void nearest_fn(struct nearest *out, struct descriptor_subset queries,
                        struct descriptor_subset candidates);
ISA_DECLARE(nearest_fn, nearest_scan);

/* One result for each query, which the caller frees. Unless `exact`, sets too large to compare in
 * full are searched in part, which finds nearly all neighbours that stand out. */
struct nearest *find_nearest(struct descriptor_subset queries,
                             const struct packed_descriptors *candidates, bool exact);

/* 0, 1, 2, ... in memory that the caller frees. */
uint32_t *all_indices(size_t count);
