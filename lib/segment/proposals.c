/* One set of small regions is merged in several orders. Each pair of neighbours that is ever
 * weighed gives a box, which is scored by the shape and outline of the pair. */
#include "segment/proposals.h"

#include "base/threads.h"
#include "filter/resize.h"
#include "segment/region_graph.h"

enum { WORKING_PIXELS = 150000, LEAST_SIDE = 5, FEWEST_LEAVES = 200 };
#define SIGMA 0.8
#define FINEST 0.015
#define MOST_OVERLAP 0.78 /* of two proposals */

/* What each order of merging cares about. The first is imgseg's own. */
static const struct taste {
    float lightness, color, texture, contrast, size, gaps;
} tastes[] = {
    { 0 },
    { 0.3F, 0.6F, 0.3F, 0, 2, 2 },
    { 0, 1, 0, 0, 4, 1 },
    { 0.6F, 0, 0.6F, 0, 4, 4 },
    { 0, 0, 0, 2, 3, 1 },
    { 0.1F, 0.2F, 0.1F, 1, 3, 8 },
};

struct extent {
    int left, top, right, bottom; /* the last two lie outside */
    float area, rough_sum;        /* edge strength over the area */
    float length, step_sum;       /* of the outline, where it is not the picture's own */
};

struct candidate {
    int32_t first, last; /* corners, as x + y * (width + 1) */
    float merit;
};

struct grouping {
    const struct taste *taste;
    struct region_graph graph;
    struct extent *extents;
    int width, height;
    float usual_edge, usual_step;
    LIST(struct candidate) candidates;
};

static float box_area(const struct extent *extent)
{
    return (float)(extent->right - extent->left) * (float)(extent->bottom - extent->top);
}

static struct extent united(const struct extent *extents, const struct border *border)
{
    const struct extent *a = &extents[border->ends[0]], *b = &extents[border->ends[1]];
    return (struct extent){ MIN(a->left, b->left),
                            MIN(a->top, b->top),
                            MAX(a->right, b->right),
                            MAX(a->bottom, b->bottom),
                            a->area + b->area,
                            a->rough_sum + b->rough_sum,
                            a->length + b->length - 2 * border->length,
                            a->step_sum + b->step_sum - 2 * border->step_sum };
}

/* The log odds of being an object, by logistic regression on labelled photos. Only cues are kept
 * that weigh alike for pedestrians and for regions of all kinds. */
static float merit_of(const struct grouping *grouping, const struct extent *extent, bool is_region)
{
    float size = logf(box_area(extent) / ((float)grouping->width * (float)grouping->height));
    float aspect =
        logf((float)(extent->right - extent->left) / (float)(extent->bottom - extent->top));
    float step = MAX(extent->step_sum, 0) / (MAX(extent->length, 0) + 1) / grouping->usual_step;
    float roughness = extent->rough_sum / extent->area / grouping->usual_edge;
    int sides_touched = (extent->left == 0) + (extent->top == 0) +
                        (extent->right == grouping->width) + (extent->bottom == grouping->height);
    return size * (1 + 0.04F * size) + 2.6F * extent->area / box_area(extent) +
           2.4F * logf(0.1F + step) - 0.55F * logf(0.1F + roughness) +
           0.3F * MIN(aspect * aspect, 4) + 0.45F * (float)is_region - 0.4F * (float)sides_touched -
           1.3F;
}

static void add_candidate(struct grouping *grouping, const struct extent *extent, bool is_region)
{
    if (extent->right - extent->left < MIN(LEAST_SIDE, grouping->width) ||
        extent->bottom - extent->top < MIN(LEAST_SIDE, grouping->height))
        return;
    int stride = grouping->width + 1;
    *LIST_ADD(grouping->candidates) = (struct candidate){ extent->left + extent->top * stride,
                                                          extent->right + extent->bottom * stride,
                                                          merit_of(grouping, extent, is_region) };
}

static float pair_cost(void *context, const struct border *border)
{
    struct grouping *grouping = context;
    const struct region_graph *graph = &grouping->graph;
    const struct taste *taste = grouping->taste;
    struct extent both = united(grouping->extents, border);
    const struct extent *first = &grouping->extents[border->ends[0]],
                        *second = &grouping->extents[border->ends[1]];
    if (MAX(box_area(first), box_area(second)) < 0.85F * box_area(&both))
        add_candidate(grouping, &both, false);
    if (taste == tastes)
        return border_cost(graph, border);
    float cost = (taste->size * both.area + taste->gaps * (box_area(&both) - both.area)) /
                     ((float)grouping->width * (float)grouping->height) +
                 taste->contrast * MAX(border->edge_sum, border->step_sum) / border->length;
    const float *a = region_of(graph, border->ends[0]), *b = region_of(graph, border->ends[1]);
    for (int c = 0, at = graph->channels + 2; c <= graph->channels; c++, at += HISTOGRAM_BINS) {
        float weight = c == graph->channels ? taste->texture
                       : c == 0 ? taste->lightness + (graph->channels == 1) * taste->color
                                : taste->color / (float)(graph->channels - 1);
        if (weight > 0)
            cost += weight * ISA_PICK(histogram_distance)(a + at, b + at);
    }
    return cost;
}

static void join_pair(void *context, const struct border *border, int32_t kept)
{
    struct grouping *grouping = context;
    struct extent both = united(grouping->extents, border);
    add_candidate(grouping, &both, true);
    grouping->extents[kept] = both;
}

static void bound_leaves(struct extent *extents, const struct label_map *leaves)
{
    for (int32_t i = 0; i < leaves->count; i++)
        extents[i] = (struct extent){ .left = leaves->width, .top = leaves->height };
    for (int y = 0; y < leaves->height; y++) {
        const int32_t *row = leaves->at + (size_t)y * leaves->width;
        for (int x = 0, end; x < leaves->width; x = end) {
            for (end = x + 1; end < leaves->width && row[end] == row[x];)
                end++;
            struct extent *extent = &extents[row[x]];
            extent->left = MIN(extent->left, x);
            extent->right = MAX(extent->right, end);
            extent->top = MIN(extent->top, y);
            extent->bottom = y + 1;
        }
    }
}

static struct grouping first_grouping(const struct features *features)
{
    struct merge_rule rule =
        merge_rule_for(BY_DEFAULT, SIGMA, (double)features->width * features->height);
    rule.finest = FINEST;
    rule.fewest_leaves = FEWEST_LEAVES;
    float *edges = feature_edges(features, rule.sigma);
    struct label_map leaves = find_leaves(features, edges, &rule);
    struct grouping grouping = { .graph = region_graph_new(features, edges, &leaves, &rule),
                                 .extents = frame_buffer(leaves.count * sizeof(struct extent)),
                                 .width = leaves.width,
                                 .height = leaves.height };
    bound_leaves(grouping.extents, &leaves);
    for (int32_t i = 0; i < leaves.count; i++) {
        const float *region = region_of(&grouping.graph, i);
        grouping.extents[i].area = region[0];
        grouping.extents[i].rough_sum = region[0] * region[1 + features->channels];
    }
    double length = 1, edge_sum = 1e-6, step_sum = 1e-6;
    for (size_t i = 0; i < grouping.graph.borders.count; i++) {
        const struct border *border = &grouping.graph.borders.items[i];
        for (int k = 0; k < 2; k++) {
            struct extent *extent = &grouping.extents[border->ends[k]];
            extent->length += border->length;
            extent->step_sum += border->step_sum;
        }
        length += border->length;
        edge_sum += border->edge_sum;
        step_sum += border->step_sum;
    }
    grouping.usual_edge = (float)(edge_sum / length);
    grouping.usual_step = (float)(step_sum / length);
    return grouping;
}

struct groupings {
    struct grouping first, each[COUNT(tastes)];
};

static void group_by_taste(void *context, int index)
{
    struct groupings *groupings = context;
    const struct grouping *first = &groupings->first;
    struct grouping *grouping = &groupings->each[index];
    size_t count = first->graph.count, bytes = count * sizeof *first->extents;
    float *regions = buffer_alloc(count * first->graph.size * sizeof *regions);
    struct merge *merges = xmalloc(count * sizeof *merges);
    *grouping = *first;
    grouping->taste = &tastes[index];
    grouping->graph = region_graph_copy(&first->graph, regions);
    grouping->extents = memcpy(xmalloc(bytes), first->extents, bytes);
    for (size_t i = 0; i < count && index == 0; i++)
        add_candidate(grouping, &grouping->extents[i], true);
    merge_regions(&grouping->graph, &(struct merge_policy){ pair_cost, join_pair, grouping },
                  merges);
    region_graph_free(&grouping->graph);
    free(grouping->extents);
    free(merges);
    buffer_free(regions);
}

static struct rect picture_rect(const struct candidate *candidate, const struct grouping *grouping,
                                const struct image_info *info)
{
    int stride = grouping->width + 1;
    double across = (double)info->width / grouping->width,
           down = (double)info->height / grouping->height;
    int top = candidate->first / stride, bottom = candidate->last / stride;
    double x = rint(candidate->first % stride * across), y = rint(top * down);
    return (struct rect){ x, y, rint(candidate->last % stride * across) - x,
                          rint(bottom * down) - y };
}

/* A box that several orders of merging arrive at is the likelier for it. */
static struct proposals pool_candidates(struct groupings *groupings, const struct image_info *info)
{
    size_t total = 1;
    for (int i = 0; i < COUNT(tastes); i++)
        total += groupings->each[i].candidates.count;
    struct scored_rect *boxes = frame_buffer(total * sizeof *boxes);
    struct pair_index index = { 0 };
    for (int i = 0; i < COUNT(tastes); i++) {
        const struct grouping *grouping = &groupings->each[i];
        for (size_t k = 0; k < grouping->candidates.count; k++) {
            const struct candidate *candidate = &grouping->candidates.items[k];
            int32_t known = index.count,
                    place = pair_number(&index, candidate->first, candidate->last);
            struct scored_rect *box = &boxes[place];
            if (place == known)
                *box = (struct scored_rect){ picture_rect(candidate, grouping, info), -INFINITY, 0,
                                             0 };
            box->score = MAX(box->score, candidate->merit);
            box->id |= 1 << i;
        }
        free(grouping->candidates.items);
    }
    struct proposals proposals = { boxes, index.count };
    for (int i = 0; i < proposals.count; i++) {
        float votes = (float)__builtin_popcount(boxes[i].id);
        boxes[i].score = 1 / (1 + expf(-boxes[i].score - 0.2F * logf(votes)));
        boxes[i].id = 0;
    }
    pair_index_free(&index);
    return proposals;
}

/* Clear and unknown pixels become darker than black, so that a cut-out stands out from them. */
static struct features load_features(struct source *picture)
{
    struct feature_image image = feature_image_of(picture, FEATURES_AUTO, SIGMA);
    bool may_hide = may_hide_pixels(&picture->info);
    if (may_hide)
        source_keep(image.source);
    struct features features = features_load(&image);
    features_stretch(&features, 0.02F);
    float pixel[MAX_FEATURES];
    for (int y = 0; may_hide && y < features.height; y++)
        for (int x = 0; x < features.width; x++)
            if (!feature_pixel(pixel, &image, x, y))
                for (int c = 0; c < features.channels; c++)
                    features.plane[c][(size_t)y * features.width + x] = c ? 0 : -0.5F;
    return features;
}

struct proposals propose_regions(struct source *picture, int most)
{
    const struct image_info info = picture->info;
    double scale = sqrt(WORKING_PIXELS / ((double)info.width * info.height));
    if (scale < 1)
        picture = resize(picture, (int)ceil(info.width * scale), (int)ceil(info.height * scale),
                         FILTER_AREA, true);
    struct features features = load_features(picture);
    struct groupings groupings = { .first = first_grouping(&features) };
    parallel_for(COUNT(tastes), group_by_taste, &groupings);
    region_graph_free(&groupings.first.graph);
    struct proposals proposals = pool_candidates(&groupings, &info);
    proposals.count = (int)suppress_overlaps(proposals.boxes, proposals.count, MOST_OVERLAP, most);
    return proposals;
}
