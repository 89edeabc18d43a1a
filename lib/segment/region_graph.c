#include "segment/region_graph.h"

#include "base/threads.h"
#include "segment/basins.h"

/* Bins are finer for chroma, and for all that follows a first channel, since that varies less. */
#define FIRST_BIN_WIDTH 0.04F
#define BIN_WIDTH 0.02F
#define EDGE_BINS 24.0F /* for the root of an edge strength of 1 */

struct describing {
    const struct features *features;
    const float *edges;
    const struct label_map *leaves;
    struct region_graph *graph;
};

static void find_borders(const struct describing *job)
{
    struct region_graph *graph = job->graph;
    int width = job->leaves->width;
    int32_t *places = xmalloc(width * sizeof *places);
    for (int y = 0; y < job->leaves->height; y++)
        for (int down = 0; down <= (y + 1 < job->leaves->height); down++) {
            const int32_t *labels = job->leaves->at + (size_t)y * width;
            const float *edges = job->edges + (size_t)y * width;
            int step = down ? width : 1;
            int count = ISA_PICK(list_changes)(places, labels, labels + step, width - !down);
            for (const int32_t *x = places; x < places + count; x++) {
                int32_t a = MIN(labels[*x], labels[*x + step]),
                        b = MAX(labels[*x], labels[*x + step]);
                size_t number = pair_number(&graph->index, a, b);
                if (number == graph->borders.count)
                    *LIST_ADD(graph->borders) = (struct border){ { a, b }, 0, 0, 0 };
                graph->borders.items[number].length++;
                graph->borders.items[number].edge_sum += MAX(edges[*x], edges[*x + step]);
            }
        }
    free(places);
}

/* Sums for one plane: a count, the values, and shares of the two bins nearest to each value. */
static void describe_plane(const struct describing *job, int c)
{
    const struct region_graph *graph = job->graph;
    bool is_edges = c == graph->channels;
    const float *plane = is_edges ? job->edges : job->features->plane[c];
    size_t pixels = (size_t)job->leaves->width * job->leaves->height, count = job->leaves->count;
    size_t bins = graph->rule.by == BY_DEFAULT ? HISTOGRAM_BINS : 0, size = 2 + bins;
    double *sums = xcalloc(count * size, sizeof *sums), mean = 0;
    size_t few = MIN(pixels, 1024);
    for (size_t i = 0; i < few; i++)
        mean += plane[spread_pixel(pixels, few, i)] / (double)few;
    float scale = 1 / (c == 0 ? FIRST_BIN_WIDTH : BIN_WIDTH),
          shift = HISTOGRAM_BINS / 2.0F - scale * (float)mean;
    for (size_t i = 0; i < pixels; i++) {
        double *sum = sums + job->leaves->at[i] * size;
        sum[0]++;
        sum[1] += plane[i];
        if (!bins)
            continue;
        float place = is_edges ? EDGE_BINS * sqrtf(plane[i]) : plane[i] * scale + shift;
        place = CLAMP(place, 0, HISTOGRAM_BINS - 1.001F);
        int bin = (int)place;
        sum[2 + bin] += (float)bin + 1 - place;
        sum[3 + bin] += place - (float)bin;
    }
    for (size_t k = 0; k < count; k++) {
        const double *sum = sums + k * size;
        float *region = region_of(graph, (int32_t)k);
        if (c == 0)
            region[0] = (float)sum[0];
        region[1 + c] = (float)(sum[1] / sum[0]);
        for (size_t bin = 0; bin < bins; bin++)
            region[graph->channels + 2 + c * bins + bin] = (float)(sum[2 + bin] / sum[0]);
    }
    free(sums);
}

static void describe_part(void *job, int part)
{
    if (part == 0)
        find_borders(job);
    else
        describe_plane(job, part - 1);
}

static float mean_distance(const struct region_graph *graph, const struct border *border)
{
    const float *a = region_of(graph, border->ends[0]), *b = region_of(graph, border->ends[1]);
    float squares = 0;
    for (int c = 1; c <= graph->channels; c++)
        squares += (a[c] - b[c]) * (a[c] - b[c]);
    return sqrtf(squares);
}

struct region_graph region_graph_new(const struct features *features, const float *edges,
                                     const struct label_map *leaves, const struct merge_rule *rule)
{
    int planes = features->channels + 1;
    struct region_graph graph = { .rule = *rule,
                                  .channels = features->channels,
                                  .count = leaves->count };
    graph.size = 1 + planes * (1 + (rule->by == BY_DEFAULT ? HISTOGRAM_BINS : 0));
    graph.regions = frame_buffer(leaves->count * graph.size * sizeof *graph.regions);
    parallel_for(1 + planes, describe_part,
                 &(struct describing){ features, edges, leaves, &graph });
    for (size_t i = 0; i < graph.borders.count; i++) {
        struct border *border = &graph.borders.items[i];
        border->step_sum = border->length * mean_distance(&graph, border);
    }
    return graph;
}

struct region_graph region_graph_copy(const struct region_graph *graph, float *regions)
{
    struct region_graph copy = {
        .rule = graph->rule, .channels = graph->channels, .count = graph->count, .size = graph->size
    };
    copy.regions = memcpy(regions, graph->regions, graph->count * graph->size * sizeof *regions);
    for (size_t i = 0; i < graph->borders.count; i++) {
        const struct border *border = &graph->borders.items[i];
        *LIST_ADD(copy.borders) = *border;
        pair_number(&copy.index, border->ends[0], border->ends[1]);
    }
    return copy;
}

void region_graph_free(struct region_graph *graph)
{
    free(graph->borders.items);
    pair_index_free(&graph->index);
}

/* By default, regions merge late if they are large, have unlike histograms of colour and texture,
 * meet at an edge that stands out from their own roughness, and touch along little of their size.
 */
float border_cost(const struct region_graph *graph, const struct border *border)
{
    const float *a = region_of(graph, border->ends[0]), *b = region_of(graph, border->ends[1]);
    float size = a[0] * b[0] / (a[0] + b[0]) / (float)graph->rule.small_area;
    float contrast = border->edge_sum / border->length;
    if (graph->rule.by != BY_DEFAULT)
        return sqrtf(MIN(size, 1)) *
               (graph->rule.by == BY_MEANS ? mean_distance(graph, border) : contrast);
    int planes = graph->channels + 1;
    float unlike = 0.02F;
    for (int c = 0, first = 1 + planes; c < planes; c++, first += HISTOGRAM_BINS)
        unlike += ISA_PICK(histogram_distance)(a + first, b + first) / (float)planes;
    /* A soft edge is weak from pixel to pixel, but not from leaf to leaf. */
    contrast = MAX(contrast, border->step_sum / border->length);
    float roughness = 0.03F + (a[planes] + b[planes]) / 2;
    float embrace = border->length / sqrtf(MIN(a[0], b[0]));
    return unlike * contrast * sqrtf(size / (roughness * embrace));
}

void pool_regions(const struct region_graph *graph, int32_t kept, int32_t lost)
{
    float *restrict a = region_of(graph, kept);
    const float *restrict b = region_of(graph, lost);
    float share = b[0] / (a[0] += b[0]);
    for (size_t i = 1; i < graph->size; i++)
        a[i] += share * (b[i] - a[i]);
}
