#include "feature/descriptor_means.h"

static void move_centers(const struct packed_descriptors *centers, struct descriptor_subset samples,
                         const struct nearest *homes)
{
    size_t length = 2 * (size_t)centers->pairs;
    int32_t *sums = xcalloc(centers->count * length, sizeof *sums);
    int32_t *sizes = xcalloc(centers->count, sizeof *sizes);
    for (size_t i = 0; i < samples.count; i++) {
        const int16_t *values = samples.from->values + samples.indices[i] * length;
        int32_t *sum = sums + homes[i].index[0] * length;
        sizes[homes[i].index[0]]++;
        for (size_t k = 0; k < length; k++)
            sum[k] += values[k];
    }
    for (size_t c = 0; c < centers->count; c++) {
        int16_t *values = centers->values + c * length;
        int32_t norm = 0;
        for (size_t k = 0; k < length; k++) {
            if (sizes[c])
                values[k] = (int16_t)((float)sums[c * length + k] / (float)sizes[c] + 0.5F);
            norm += values[k] * values[k];
        }
        centers->half_norms[c] = norm / 2;
    }
    free(sums);
    free(sizes);
}

struct packed_descriptors descriptor_means(struct descriptor_subset samples, int count, int rounds)
{
    size_t length = 2 * (size_t)samples.from->pairs;
    struct packed_descriptors centers = { xmalloc(count * length * sizeof(int16_t)),
                                          xmalloc(count * sizeof(int32_t)), count,
                                          samples.from->pairs, false };
    for (int c = 0; c < count; c++) {
        uint32_t pick = samples.indices[c * samples.count / count];
        memcpy(centers.values + c * length, samples.from->values + pick * length,
               length * sizeof(int16_t));
        centers.half_norms[c] = samples.from->half_norms[pick];
    }
    for (int round = 0; round < rounds; round++) {
        struct nearest *homes = find_nearest(samples, &centers, true);
        move_centers(&centers, samples, homes);
        free(homes);
    }
    return centers;
}
