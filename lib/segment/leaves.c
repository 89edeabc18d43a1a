/* Basins join when that adds little squared error, in rounds of rising limit. No queue is needed,
 * and few regions are left for the costlier merging that follows. */
#include "base/threads.h"
#include "segment/basins.h"
#include "segment/hierarchy.h"
#include "segment/sets.h"

enum { ROUNDS = 6 };

struct pooling {
    const struct features *features;
    struct label_map map;
    float *means; /* for each basin: its features, then its area */
    const int32_t *names;
};

static void sum_channel(void *context, int c)
{
    const struct pooling *pooling = context;
    size_t pixels = (size_t)pooling->map.width * pooling->map.height;
    int size = pooling->features->channels + 1;
    const int32_t *labels = pooling->map.at;
    double *sums = xcalloc(pooling->map.count, sizeof *sums);
    if (c == size - 1)
        for (size_t i = 0; i < pixels; i++)
            sums[labels[i]]++;
    else
        for (size_t i = 0; i < pixels; i++)
            sums[labels[i]] += pooling->features->plane[c][i];
    for (size_t k = 0; k < (size_t)pooling->map.count; k++)
        pooling->means[k * size + c] = (float)sums[k];
    free(sums);
}

static void rename_pixels(void *context, size_t begin, size_t end)
{
    const struct pooling *pooling = context;
    for (size_t i = begin; i < end; i++)
        pooling->map.at[i] = pooling->names[pooling->map.at[i]];
}

/* Returns how many regions are left. Passes within a region are dropped. */
static int32_t join_below(struct basins *basins, const struct pooling *pooling, int32_t *sets,
                          float limit, int32_t left, int fewest)
{
    size_t kept = 0, channels = pooling->features->channels;
    for (size_t i = 0; i < basins->pass_count && left > fewest; i++) {
        int32_t a = set_root(sets, basins->passes[i].a), b = set_root(sets, basins->passes[i].b);
        if (a == b)
            continue;
        float *first = pooling->means + MIN(a, b) * (channels + 1), squares = 0;
        const float *second = pooling->means + MAX(a, b) * (channels + 1);
        for (size_t c = 0; c < channels; c++)
            squares += (first[c] - second[c]) * (first[c] - second[c]);
        float share = second[channels] / (first[channels] + second[channels]);
        if (squares * share * first[channels] > limit) {
            basins->passes[kept++] = (struct pass){ a, b, 0 };
            continue;
        }
        for (size_t c = 0; c < channels; c++)
            first[c] += share * (second[c] - first[c]);
        first[channels] += second[channels];
        sets[MAX(a, b)] = MIN(a, b);
        left--;
    }
    basins->pass_count = kept;
    return left;
}

struct label_map find_leaves(const struct features *features, float *edges,
                             const struct merge_rule *rule)
{
    struct basins basins =
        find_basins(&(struct terrain){ features->width, features->height, edges, features->plane,
                                       features->channels, INFINITY, NULL });
    size_t size = features->channels + 1, count = basins.map.count;
    int32_t *sets = sets_new(count), left = basins.map.count;
    struct pooling pooling = { features, basins.map, frame_buffer(count * size * sizeof(float)),
                               sets };
    parallel_for((int)size, sum_channel, &pooling);
    for (float *mean = pooling.means; mean < pooling.means + count * size; mean += size)
        for (size_t c = 0; c < size - 1; c++)
            mean[c] /= mean[size - 1];
    double limit = rule->finest * rule->finest * rule->small_area;
    for (int round = ROUNDS - 1; round >= 0; round--)
        left = join_below(&basins, &pooling, sets, (float)(limit / pow(3, round)), left,
                          rule->fewest_leaves);
    basins.map.count = sets_number(sets, count, 0);
    parallel_ranges((size_t)features->width * features->height, 1 << 16, rename_pixels, &pooling);
    return basins.map;
}
