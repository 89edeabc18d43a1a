/* The watershed of the gradient. Flooding basins in the order of their passes builds a minimum
 * spanning forest, which is cut between markers, or else between the basins that last longest. */
#include "segment/basins.h"
#include "segment/segment.h"
#include "segment/sets.h"

#define DEFAULT_DEPTH 0.08

/* Each basin without a label joins the one over its lowest pass. Ties go to the earlier pass. */
static int32_t *join_to_lowest(const struct pass *passes, size_t pass_count, const int32_t *labels,
                               int32_t count)
{
    uint64_t *lowest = memset(buffer_alloc(count * sizeof *lowest), -1, count * sizeof *lowest);
    for (size_t i = 0; i < pass_count; i++) {
        uint64_t rank = (uint64_t)ordered_bits(passes[i].height) << 32 | i;
        lowest[passes[i].a] = MIN(lowest[passes[i].a], rank);
        lowest[passes[i].b] = MIN(lowest[passes[i].b], rank);
    }
    int32_t *sets = sets_new(count);
    for (int32_t i = 0; i < count; i++)
        if (!labels[i] && lowest[i] != UINT64_MAX)
            sets_join(sets, passes[(uint32_t)lowest[i]].a, passes[(uint32_t)lowest[i]].b);
    buffer_free(lowest);
    return sets;
}

/* Boruvka's rounds, which need no sorting and read the passes in the picture's order. */
static void spread_labels(struct pass *passes, size_t pass_count, int32_t *labels, int32_t count)
{
    int32_t *sets = join_to_lowest(passes, pass_count, labels, count);
    int32_t left = sets_number(sets, count, 0), *joined = frame_alloc(left * sizeof *joined);
    for (int32_t i = 0; i < count; i++)
        joined[sets[i]] |= labels[i];
    size_t kept = 0;
    for (size_t i = 0; i < pass_count; i++) {
        int32_t a = sets[passes[i].a], b = sets[passes[i].b];
        passes[kept] = (struct pass){ a, b, passes[i].height };
        kept += (a != b) & !(joined[a] & -!!joined[b]);
    }
    if (kept)
        spread_labels(passes, kept, joined, left);
    for (int32_t i = 0; i < count; i++)
        labels[i] = joined[sets[i]];
}

static int32_t *flood_from_markers(const struct basins *basins, const struct runs *markers)
{
    int32_t *labels = frame_alloc(basins->map.count * sizeof *labels);
    for (int y = 0; y < markers->height; y++)
        for (size_t i = markers->start[y]; i < markers->start[y + 1]; i++)
            labels[basins->map.at[(size_t)y * markers->width + markers->items[i].begin]] =
                markers->items[i].label;
    spread_labels(basins->passes, basins->pass_count, labels, basins->map.count);
    return labels;
}

/* A lake's worth is its depth, or its volume: (level - floor) * area, with `floor` a mean. */
static void rate_passes(struct basins *basins, bool by_volume)
{
    int32_t count = basins->map.count, *sets = sets_new(count);
    float *floors = basins->floors, *areas = frame_alloc(count * sizeof *areas);
    int32_t *pixels = frame_alloc(count * sizeof *pixels);
    for (size_t i = 0, end = (size_t)basins->map.width * basins->map.height; by_volume && i < end;
         i++)
        pixels[basins->map.at[i]]++;
    for (int32_t i = 0; i < count; i++)
        areas[i] = by_volume ? (float)pixels[i] : 1;
    size_t kept = 0;
    for (size_t i = 0; i < basins->pass_count; i++) {
        struct pass pass = basins->passes[i];
        int32_t a = set_root(sets, pass.a), b = set_root(sets, pass.b), root = MIN(a, b);
        if (a == b)
            continue;
        pass.height =
            MIN((pass.height - floors[a]) * areas[a], (pass.height - floors[b]) * areas[b]);
        basins->passes[kept++] = pass;
        sets[MAX(a, b)] = root;
        float area = areas[a] + areas[b];
        floors[root] = by_volume ? (floors[a] * areas[a] + floors[b] * areas[b]) / area
                                 : MIN(floors[a], floors[b]);
        areas[root] = by_volume ? area : 1;
    }
    basins->pass_count = kept;
}

static int32_t *flood_freely(struct basins *basins, int regions, double depth)
{
    sort_passes(basins);
    rate_passes(basins, regions);
    if (regions)
        sort_passes(basins);
    int32_t *sets = sets_new(basins->map.count);
    for (size_t i = 0; i < basins->pass_count; i++)
        if (basins->passes[i].height <= (regions ? 0 : depth) ||
            (regions && i + regions <= basins->pass_count))
            sets_join(sets, basins->passes[i].a, basins->passes[i].b);
    sets_number(sets, basins->map.count, 1);
    return sets;
}

struct source *segment_watershed(struct segment_job *job)
{
    struct features features = job_features(job);
    features_stretch(&features, DEFAULT_DEPTH / 13); /* or noise would make basins */
    const struct runs *markers = job->markers;
    float *relief = feature_edges(&features, job->sigma);
    for (int y = 0; markers && y < markers->height; y++)
        for (size_t i = markers->start[y]; i < markers->start[y + 1]; i++)
            for (int x = markers->items[i].begin; x < markers->items[i].end; x++)
                relief[(size_t)y * features.width + x] = -1;
    struct basins basins =
        find_basins(&(struct terrain){ features.width, features.height, relief, features.plane,
                                       features.channels, INFINITY, markers });
    double depth = isnan(job->threshold) ? DEFAULT_DEPTH : job->threshold * features.per_unit;
    return label_map_image(&basins.map, markers ? flood_from_markers(&basins, markers)
                                                : flood_freely(&basins, job->regions, depth));
}
