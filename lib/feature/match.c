#include "feature/match.h"

#include <math.h>

enum { FEW_POINTS = 1000 };

static int clearest_first(const void *first, const void *second)
{
    const struct match *a = first, *b = second;
    if (a->ratio != b->ratio)
        return a->ratio < b->ratio ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static double distance_between(const float *a, const float *b, int length)
{
    double sum = 0;
    for (int k = 0; k < length; k++)
        sum += ((double)a[k] - b[k]) * ((double)a[k] - b[k]);
    return sqrt(sum);
}

static struct matches pass_ratio_test(const struct packed_descriptors packed[2],
                                      const struct match_settings *settings)
{
    size_t count = packed[0].count;
    uint32_t *indices = all_indices(count);
    struct nearest *found = find_nearest((struct descriptor_subset){ &packed[0], indices, count },
                                         &packed[1], settings->exact);
    struct matches matches = { xmalloc(count * sizeof(struct match)), 0 };
    for (uint32_t i = 0; i < count; i++) {
        double nearest = fmax((double)packed[0].half_norms[i] - found[i].score[0], 0);
        double second = (double)packed[0].half_norms[i] - found[i].score[1];
        double ratio = found[i].index[1] == NO_NEIGHBOR ? 0
                       : second > 0                     ? sqrt(nearest / second)
                                                        : 1;
        if (found[i].index[0] != NO_NEIGHBOR && ratio <= settings->ratio)
            matches.items[matches.count++] =
                (struct match){ i, found[i].index[0], 0, (float)ratio };
    }
    free(indices);
    free(found);
    return matches;
}

static void keep_mutual(struct matches *matches, const struct packed_descriptors packed[2],
                        bool exact)
{
    uint32_t *indices = xmalloc(matches->count * sizeof *indices);
    for (size_t i = 0; i < matches->count; i++)
        indices[i] = matches->items[i].second;
    struct nearest *back = find_nearest(
        (struct descriptor_subset){ &packed[1], indices, matches->count }, &packed[0], exact);
    size_t kept = 0;
    for (size_t i = 0; i < matches->count; i++)
        if (back[i].index[0] == matches->items[i].first)
            matches->items[kept++] = matches->items[i];
    matches->count = kept;
    free(indices);
    free(back);
}

struct matches match_packed(const struct packed_descriptors packed[2],
                            const struct match_settings *settings)
{
    struct matches matches = pass_ratio_test(packed, settings);
    if (!settings->one_way)
        keep_mutual(&matches, packed, settings->exact);
    qsort(matches.items, matches.count, sizeof *matches.items, clearest_first);
    return matches;
}

struct matches match_features(const struct feature_set *first, const struct feature_set *second,
                              const struct match_settings *settings)
{
    if (!first->count || !second->count)
        return (struct matches){ 0 };
    struct packed_descriptors packed[2];
    if (!settings->exact && MIN(first->count, second->count) > FEW_POINTS &&
        can_pack_coarsely(first) && can_pack_coarsely(second)) {
        packed[0] = pack_coarsely(first);
        packed[1] = pack_coarsely(second);
    } else {
        pack_descriptors(packed, first, second);
    }
    struct matches matches = match_packed(packed, settings);
    for (struct match *match = matches.items; match < matches.items + matches.count; match++)
        match->distance =
            (float)distance_between(feature_descriptor(first, match->first),
                                    feature_descriptor(second, match->second), first->length);
    packed_descriptors_free(&packed[0]);
    packed_descriptors_free(&packed[1]);
    return matches;
}
