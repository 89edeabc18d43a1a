#include "segment/scores.h"

#include "segment/distance.h"
#include "segment/outlines.h"
#include "segment/pair_index.h"
#include "segment/read_labels.h"

#include <math.h>

bool are_regions(const struct image_info *truth, const struct image_info *result)
{
    return truth->kind == KIND_MASK || truth->kind == KIND_LABELS || result->kind == KIND_MASK ||
           result->kind == KIND_LABELS;
}

struct cell {
    int32_t truth, result;
    double area, best_overlap;
};

/* Pixels counted by a pair of labels. */
struct tally {
    struct pair_index index;
    LIST(struct cell) cells;
};

static struct cell *cell_of(struct tally *tally, int32_t truth, int32_t result)
{
    size_t number = pair_number(&tally->index, truth, result);
    if (number == tally->cells.count)
        *LIST_ADD(tally->cells) = (struct cell){ truth, result, 0, 0 };
    return &tally->cells.items[number];
}

static void count_pairs(struct tally *pairs, const struct runs *truth, const struct runs *result)
{
    struct runs first = runs_with_background(truth), second = runs_with_background(result);
    for (const struct run *a = first.items, *b = second.items; a < first.items + first.count;) {
        int end = MIN(a->end, b->end);
        cell_of(pairs, a->label, b->label)->area += end - MAX(a->begin, b->begin);
        a += a->end == end;
        b += b->end == end;
    }
}

static double pairs_within(struct tally *tally)
{
    double pairs = 0;
    for (size_t i = 0; i < tally->cells.count; i++)
        pairs += tally->cells.items[i].area * (tally->cells.items[i].area - 1) / 2;
    pair_index_free(&tally->index);
    free(tally->cells.items);
    return pairs;
}

static struct region_scores score_areas(const struct runs *truth, const struct runs *result)
{
    struct tally both = { 0 }, truths = { 0 }, results = { 0 };
    count_pairs(&both, truth, result);
    for (size_t i = 0; i < both.cells.count; i++) {
        cell_of(&truths, both.cells.items[i].truth, 0)->area += both.cells.items[i].area;
        cell_of(&results, 0, both.cells.items[i].result)->area += both.cells.items[i].area;
    }
    double overlaps = 0, labels = 0, covered = 0, pixels = (double)truth->width * truth->height;
    for (size_t i = 0; i < both.cells.count; i++) {
        struct cell cell = both.cells.items[i], *region = cell_of(&truths, cell.truth, 0);
        double overlap =
            cell.area / (region->area + cell_of(&results, 0, cell.result)->area - cell.area);
        region->best_overlap = fmax(region->best_overlap, overlap);
        overlaps += cell.truth && cell.truth == cell.result ? overlap : 0;
    }
    for (size_t i = 0; i < truths.cells.count; i++) {
        struct cell region = truths.cells.items[i];
        covered += region.area * region.best_overlap;
        cell_of(&results, 0, region.truth);
    }
    for (size_t i = 0; i < results.cells.count; i++)
        labels += results.cells.items[i].result != 0;
    double disputed = pairs_within(&truths) + pairs_within(&results) - 2 * pairs_within(&both);
    return (struct region_scores){ .overlap = labels ? overlaps / labels : 1,
                                   .covering = covered / pixels,
                                   .rand = 1 - disputed / fmax(pixels * (pixels - 1) / 2, 1) };
}

struct nearness {
    struct source *boundary;
    float tolerance;
    double near, all;
};

static void count_near(void *context, const struct source *distances, struct span rows)
{
    struct nearness *nearness = context;
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0; x < distances->info.width; x++)
            if (nearness->boundary->row[y][x]) {
                nearness->all++;
                nearness->near += ((const float *)distances->row[y])[x] <= nearness->tolerance;
            }
}

static double share_near(struct source *boundary, struct source *other, double tolerance)
{
    struct nearness nearness = { boundary, (float)tolerance, 0, 0 };
    source_load(boundary);
    source_drain(distance_map(other, true), count_near, &nearness);
    return nearness.all ? nearness.near / nearness.all : 1;
}

struct region_scores compare_regions(struct source *truth, struct source *result, double tolerance)
{
    struct labelling a = read_labels(truth), b = read_labels(result);
    if (a.is_mask || b.is_mask) {
        a.runs = runs_as_mask(&a.runs);
        b.runs = runs_as_mask(&b.runs);
    }
    if (tolerance < 0)
        tolerance = 0.0075 * hypot(a.runs.width, a.runs.height);
    struct region_scores scores = score_areas(&a.runs, &b.runs);
    struct source *wanted = boundary_mask(runs_image(&a.runs, KIND_LABELS));
    struct source *found = boundary_mask(runs_image(&b.runs, KIND_LABELS));
    double recall = share_near(wanted, found, tolerance);
    double precision = share_near(found, wanted, tolerance);
    scores.boundary_f = recall + precision > 0 ? 2 * recall * precision / (recall + precision) : 0;
    return scores;
}
