/* The cheapest border goes first, until one region is left. */
#include "segment/region_graph.h"

enum { GONE = -1, FEW_BORDERS = 48 };

struct offer {
    float cost;
    int32_t border;
};

struct node {
    LIST(int32_t) borders; /* some may be gone */
    float costed_area;     /* when all of them were last costed */
    int32_t name;          /* in the hierarchy */
};

struct merging {
    struct region_graph *graph;
    const struct merge_policy *policy;
    struct node *nodes;
    float *costs;              /* by border; other offers for it are stale */
    LIST(int32_t) border_of;   /* by the number of a pair of regions */
    LIST(struct offer) offers; /* a heap */
};

static float cost_of(const struct merging *merging, const struct border *border)
{
    const struct merge_policy *policy = merging->policy;
    return policy ? policy->cost(policy->context, border) : border_cost(merging->graph, border);
}

static void make_offer(struct merging *merging, int32_t border, float cost)
{
    merging->costs[border] = cost;
    size_t at = merging->offers.count;
    (void)LIST_ADD(merging->offers);
    struct offer *heap = merging->offers.items;
    for (; at > 0 && heap[(at - 1) / 2].cost > cost; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = (struct offer){ cost, border };
}

static struct offer take_offer(struct merging *merging)
{
    struct offer *heap = merging->offers.items, first = heap[0];
    size_t count = --merging->offers.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].cost < heap[child].cost;
        if (heap[child].cost >= heap[count].cost)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

/* A cost that has risen is found out when its offer comes up. */
static void cost_again(struct merging *merging, int32_t border)
{
    float cost = cost_of(merging, &merging->graph->borders.items[border]);
    if (cost < merging->costs[border])
        make_offer(merging, border, cost);
}

/* Gives `kept` a border of `lost`, or adds it to the one that it has with the same neighbour. */
static void move_border(struct merging *merging, int32_t index, int32_t kept, int32_t lost)
{
    struct border *borders = merging->graph->borders.items, *border = &borders[index];
    int32_t other = border->ends[border->ends[0] == lost];
    size_t number = pair_number(&merging->graph->index, MIN(kept, other), MAX(kept, other));
    if (number == merging->border_of.count) {
        *LIST_ADD(merging->border_of) = *LIST_ADD(merging->nodes[kept].borders) = index;
        border->ends[border->ends[1] == lost] = kept;
    } else {
        index = merging->border_of.items[number];
        borders[index].length += border->length;
        borders[index].edge_sum += border->edge_sum;
        borders[index].step_sum += border->step_sum;
        border->ends[0] = GONE;
    }
    cost_again(merging, index);
}

/* A region with very many neighbours costs them again only once it has grown by a part, or the
 * time would grow with the square of their number. */
static void join(struct merging *merging, int32_t kept, int32_t lost)
{
    struct node *node = &merging->nodes[kept], *old = &merging->nodes[lost];
    const struct border *borders = merging->graph->borders.items;
    pool_regions(merging->graph, kept, lost);
    size_t own = node->borders.count, live = 0;
    for (size_t i = 0; i < old->borders.count; i++)
        if (borders[old->borders.items[i]].ends[0] != GONE)
            move_border(merging, old->borders.items[i], kept, lost);
    float area = *region_of(merging->graph, kept);
    if (own > FEW_BORDERS && area < 1.05F * node->costed_area)
        return;
    node->costed_area = area;
    for (size_t i = 0; i < node->borders.count; i++)
        if (borders[node->borders.items[i]].ends[0] != GONE) {
            node->borders.items[live++] = node->borders.items[i];
            if (i < own)
                cost_again(merging, node->borders.items[i]);
        }
    node->borders.count = live;
}

static void merge_all(struct merging *merging, int32_t leaves, struct merge *merges)
{
    float strength = 0;
    for (int32_t made = 0; made < leaves - 1 && merging->offers.count;) {
        struct offer offer = take_offer(merging);
        struct border *border = &merging->graph->borders.items[offer.border];
        if (border->ends[0] == GONE || offer.cost != merging->costs[offer.border])
            continue;
        float cost = cost_of(merging, border);
        if (cost > offer.cost) {
            make_offer(merging, offer.border, cost);
            continue;
        }
        struct node *nodes = merging->nodes;
        int larger = nodes[border->ends[1]].borders.count > nodes[border->ends[0]].borders.count;
        int32_t kept = border->ends[larger], lost = border->ends[!larger];
        strength = MAX(strength, cost);
        merges[made] = (struct merge){ nodes[kept].name, nodes[lost].name, strength };
        nodes[kept].name = leaves + made++;
        if (merging->policy)
            merging->policy->join(merging->policy->context, border, kept);
        border->ends[0] = GONE;
        join(merging, kept, lost);
    }
}

struct merge_rule merge_rule_for(enum segment_by by, double sigma, double pixels)
{
    return (struct merge_rule){ by, sigma, pixels / 200, 0.01, 1 };
}

void merge_regions(struct region_graph *graph, const struct merge_policy *policy,
                   struct merge *merges)
{
    struct merging merging = { .graph = graph,
                               .policy = policy,
                               .nodes = xcalloc(graph->count, sizeof *merging.nodes),
                               .costs = xcalloc(graph->borders.count + 1, sizeof *merging.costs) };
    for (int32_t i = 0; i < graph->count; i++)
        merging.nodes[i].name = i;
    for (int32_t i = 0; (size_t)i < graph->borders.count; i++) {
        const struct border *border = &graph->borders.items[i];
        *LIST_ADD(merging.border_of) = i;
        for (int k = 0; k < 2; k++)
            *LIST_ADD(merging.nodes[border->ends[k]].borders) = i;
        make_offer(&merging, i, cost_of(&merging, border));
    }
    merge_all(&merging, graph->count, merges);
    for (int32_t i = 0; i < graph->count; i++)
        free(merging.nodes[i].borders.items);
    free(merging.nodes);
    free(merging.costs);
    free(merging.border_of.items);
    free(merging.offers.items);
}

struct hierarchy hierarchy_build(const struct features *features, const struct merge_rule *rule)
{
    float *edges = feature_edges(features, rule->sigma);
    struct hierarchy hierarchy = { find_leaves(features, edges, rule), NULL };
    hierarchy.merges = frame_buffer(hierarchy.leaves.count * sizeof *hierarchy.merges);
    struct region_graph graph = region_graph_new(features, edges, &hierarchy.leaves, rule);
    merge_regions(&graph, NULL, hierarchy.merges);
    region_graph_free(&graph);
    return hierarchy;
}

struct source *segment_merge(struct segment_job *job)
{
    static const double DEFAULT_STRENGTH[] = {
        [BY_DEFAULT] = 0.22, [BY_MEANS] = 0.15, [BY_CONTRAST] = 0.2
    };
    struct features features = job_features(job);
    features_stretch(&features, 0.02F);
    struct merge_rule rule =
        merge_rule_for(job->by, job->sigma, (double)features.width * features.height);
    double per_unit = job->by == BY_DEFAULT ? 1 : features.per_unit;
    double strength = isnan(job->threshold) ? DEFAULT_STRENGTH[job->by] : job->threshold * per_unit;
    rule.small_area = isnan(job->min_area) ? rule.small_area : fmax(job->min_area, 0.5);
    rule.finest = fmin(rule.finest, strength / 8);
    rule.fewest_leaves = (int)MIN(4LL * job->regions, INT32_MAX);
    struct hierarchy hierarchy = hierarchy_build(&features, &rule);
    if (job->strengths)
        return hierarchy_boundaries(&hierarchy, (float)(1 / per_unit));
    int32_t merges = job->regions ? MAX(hierarchy.leaves.count - job->regions, 0)
                                  : merges_up_to(&hierarchy, strength);
    return label_map_image(&hierarchy.leaves, hierarchy_cut(&hierarchy, merges));
}
