/* Results are judged once, best first, for all overlaps and sizes: each case is a bit. */
#include "learn/precision.h"

#include "base/threads.h"

#include <math.h>

/* As NumPy's linspace rounds them, since an overlap may equal one exactly. */
const double coco_overlaps[COCO_OVERLAPS] = {
    0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95
};

static const double size_limits[SIZE_KINDS][2] = {
    { 0, INFINITY }, { 0, 32 * 32 }, { 32 * 32, 96 * 96 }, { 96 * 96, INFINITY }
};

struct neighbor {
    int index;
    double overlap;
};

struct neighbors {
    struct neighbor *items;
    size_t count, capacity;
};

struct verdict {
    uint64_t hit, miss; /* a case with neither bit does not count */
    int rank;           /* among the label's results in the image */
    double score;
};

struct judging {
    const struct box_trial *trial;
    const struct precision_settings *settings;
    struct buckets ranked, truth_by_label;
    uint64_t *taken; /* for each true box, the cases in which it has been found */
    struct label_precision *labels;
};

static uint64_t case_bit(int size, int overlap)
{
    return (uint64_t)1 << (size * COCO_OVERLAPS + overlap);
}

static bool has_size(const struct labelled_box *box, int size)
{
    return box->area >= size_limits[size][0] && box->area <= size_limits[size][1];
}

static bool is_wanted(const struct labelled_box *box, int size)
{
    return !box->crowd && !box->difficult && has_size(box, size);
}

/* Any part of a crowd will do. */
static double overlap_of(double shared, double result_area, double true_area, bool crowd)
{
    return shared > 0 ? shared / (crowd ? result_area : result_area + true_area - shared) : 0;
}

static int lower_index_first(const void *a, const void *b)
{
    return ((const struct neighbor *)a)->index - ((const struct neighbor *)b)->index;
}

/* The true objects of the result's label that overlap it by `least`, in their file's order. */
static void find_neighbors(struct neighbors *found, const struct box_trial *trial, int index,
                           double least)
{
    const struct labelled_box *result = &trial->results.boxes.items[index];
    const struct labelled_box *truths = trial->truth.boxes.items;
    found->count = 0;
    if (trial->has_masks) {
        FOR_BUCKET (place, trial->contacts_by_result, index) {
            const struct mask_contact *contact = &trial->contacts.items[*place];
            const struct labelled_box *truth = &truths[contact->truth];
            double overlap = overlap_of(contact->shared, result->area, truth->area, truth->crowd);
            if (truth->label == result->label && overlap >= least)
                *LIST_ADD(*found) = (struct neighbor){ contact->truth, overlap };
        }
        if (found->count)
            qsort(found->items, found->count, sizeof *found->items, lower_index_first);
    } else if ((size_t)result->image < trial->truth.images.count) {
        FOR_BUCKET (place, trial->truth.by_image, result->image) {
            const struct labelled_box *truth = &truths[*place];
            if (truth->label != result->label)
                continue;
            double overlap =
                overlap_of(rect_shared_area(result->rect, truth->rect), rect_area(result->rect),
                           rect_area(truth->rect), truth->crowd);
            if (overlap >= least && overlap > 0)
                *LIST_ADD(*found) = (struct neighbor){ *place, overlap };
        }
    }
}

/* The nearest object that is still free, the last among equals; failing that, an unwanted one. */
static void judge_by_coco(struct verdict *verdict, const struct judging *job,
                          const struct labelled_box *result, struct neighbors near)
{
    const struct labelled_box *truths = job->trial->truth.boxes.items;
    for (int size = 0; size < SIZE_KINDS; size++)
        for (int t = 0; t < job->settings->overlap_count; t++) {
            uint64_t bit = case_bit(size, t);
            double least = MIN(job->settings->overlaps[t], 1 - 1e-10);
            struct neighbor best[2] = { { -1, least }, { -1, least } }; /* unwanted, wanted */
            for (size_t i = 0; i < near.count; i++) {
                const struct labelled_box *truth = &truths[near.items[i].index];
                struct neighbor *leader = &best[is_wanted(truth, size)];
                if ((truth->crowd || !(job->taken[near.items[i].index] & bit)) &&
                    near.items[i].overlap >= leader->overlap)
                    *leader = near.items[i];
            }
            int match = best[best[1].index >= 0].index;
            if (match >= 0)
                job->taken[match] |= bit;
            verdict->hit |= best[1].index >= 0 ? bit : 0;
            verdict->miss |= match < 0 && has_size(result, size) ? bit : 0;
        }
}

/* Only the nearest object is tried, the first among equals, even if it has been found already. */
static void judge_by_voc(struct verdict *verdict, const struct judging *job, struct neighbors near)
{
    const struct labelled_box *truths = job->trial->truth.boxes.items;
    struct neighbor best = { -1, 0 };
    bool in_crowd = false;
    for (size_t i = 0; i < near.count; i++)
        if (truths[near.items[i].index].crowd)
            in_crowd = true;
        else if (near.items[i].overlap > best.overlap)
            best = near.items[i];
    if (best.index >= 0 && truths[best.index].difficult)
        return;
    verdict->hit = best.index >= 0 && !job->taken[best.index]++;
    verdict->miss = !verdict->hit && !in_crowd;
}

/* `peaks` has the precision at each hit, and becomes the best at that recall or beyond. */
static double average_precision(double *peaks, int hits, int objects, enum precision_rule rule)
{
    for (int i = hits - 2; i >= 0; i--)
        peaks[i] = MAX(peaks[i], peaks[i + 1]);
    double sum = 0;
    if (rule == RULE_VOC) {
        for (int i = 0; i < hits; i++)
            sum += peaks[i];
        return sum / objects;
    }
    int steps = rule == RULE_COCO ? 100 : 10;
    for (int step = 0, i = 0; step <= steps; step++) {
        double recall =
            rule == RULE_COCO ? step * 0.01 : step / 10.0; /* each as it is rounded there */
        while (i < hits && (i + 1.0) / objects < recall)
            i++;
        sum += i < hits ? peaks[i] : 0;
    }
    return sum / (steps + 1);
}

static void sum_up_size(struct label_precision *out, const struct precision_settings *settings,
                        const struct verdict *verdicts, int count, int size, int objects)
{
    double *peaks = xmalloc(objects * sizeof *peaks),
           share = 1.0 / objects / settings->overlap_count;
    out->ap[size] = out->recall[size] = 0;
    if (size == SIZE_ANY)
        out->recall_of_1 = out->recall_of_10 = 0;
    for (int t = 0; t < settings->overlap_count; t++) {
        uint64_t bit = case_bit(size, t);
        int hits = 0, misses = 0;
        for (const struct verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
            misses += (verdict->miss & bit) != 0;
            if (!(verdict->hit & bit))
                continue;
            peaks[hits] = (hits + 1.0) / (hits + 1 + misses);
            hits++;
            out->recall_of_1 += size == SIZE_ANY && verdict->rank < 1 ? share : 0;
            out->recall_of_10 += size == SIZE_ANY && verdict->rank < 10 ? share : 0;
        }
        double ap = average_precision(peaks, hits, objects, settings->rule);
        if (size == SIZE_ANY)
            out->ap_at[t] = ap;
        out->ap[size] += ap / settings->overlap_count;
        out->recall[size] += hits * share;
    }
    free(peaks);
}

static void sum_up(const struct judging *job, int label, const struct verdict *verdicts, int count)
{
    struct label_precision *out = &job->labels[label];
    out->recall_of_1 = out->recall_of_10 = NAN;
    for (int t = 0; t < COCO_OVERLAPS; t++)
        out->ap_at[t] = NAN;
    for (int size = 0; size < SIZE_KINDS; size++) {
        int objects = 0;
        FOR_BUCKET (index, job->truth_by_label, label)
            objects += is_wanted(&job->trial->truth.boxes.items[*index], size);
        out->objects = size == SIZE_ANY ? objects : out->objects;
        out->ap[size] = out->recall[size] = NAN;
        if (objects && (size == SIZE_ANY || job->settings->rule == RULE_COCO))
            sum_up_size(out, job->settings, verdicts, count, size, objects);
    }
    for (int i = 0, hits = 0; i < count; i++) {
        if (!((verdicts[i].hit | verdicts[i].miss) & 1))
            continue;
        hits += (int)(verdicts[i].hit & 1);
        out->results++;
        if (out->objects)
            *LIST_ADD(out->curve) =
                (struct curve_point){ verdicts[i].score, (double)hits / out->objects,
                                      (double)hits / out->results };
    }
}

static void judge_label(void *context, int label)
{
    const struct judging *job = context;
    struct verdict *verdicts = xcalloc(bucket_size(&job->ranked, label) + 1, sizeof *verdicts);
    int *seen = xcalloc(job->trial->image_count, sizeof *seen), count = 0;
    struct neighbors near = { 0 };
    FOR_BUCKET (index, job->ranked, label) {
        const struct labelled_box *result = &job->trial->results.boxes.items[*index];
        if (seen[result->image] == job->settings->most)
            continue;
        struct verdict *verdict = &verdicts[count++];
        *verdict = (struct verdict){ .rank = seen[result->image]++, .score = result->score };
        find_neighbors(&near, job->trial, *index, MIN(job->settings->overlaps[0], 1 - 1e-10));
        if (job->settings->rule == RULE_COCO)
            judge_by_coco(verdict, job, result, near);
        else
            judge_by_voc(verdict, job, near);
    }
    sum_up(job, label, verdicts, count);
    free(near.items);
    free(seen);
    free(verdicts);
}

struct label_precision *measure_precision(const struct box_trial *trial,
                                          const struct precision_settings *settings)
{
    const struct box_set *truth = &trial->truth;
    struct judging job = { trial,
                           settings,
                           rank_results(trial, settings->rule == RULE_COCO),
                           buckets_by_key(&truth->boxes.items->label, sizeof *truth->boxes.items,
                                          truth->boxes.count, trial->label_count),
                           xcalloc(truth->boxes.count, sizeof *job.taken),
                           xcalloc(trial->label_count, sizeof *job.labels) };
    parallel_for(trial->label_count, judge_label, &job);
    buckets_free(&job.ranked);
    buckets_free(&job.truth_by_label);
    free(job.taken);
    return job.labels;
}

void free_precision(struct label_precision *labels, int count)
{
    for (int i = 0; i < count; i++)
        free(labels[i].curve.items);
    free(labels);
}

size_t best_overlaps(double **overlaps, const struct box_trial *trial, const struct buckets *ranked,
                     int most)
{
    double *best = *overlaps = xcalloc(trial->truth.boxes.count, sizeof *best);
    int *seen = xcalloc(trial->image_count, sizeof *seen);
    struct neighbors near = { 0 };
    FOR_BUCKET (index, *ranked, 0) {
        if (seen[trial->results.boxes.items[*index].image]++ >= most)
            continue;
        find_neighbors(&near, trial, *index, 0);
        for (size_t i = 0; i < near.count; i++)
            best[near.items[i].index] = MAX(best[near.items[i].index], near.items[i].overlap);
    }
    size_t count = 0;
    for (size_t i = 0; i < trial->truth.boxes.count; i++)
        if (is_wanted(&trial->truth.boxes.items[i], SIZE_ANY))
            best[count++] = best[i];
    free(near.items);
    free(seen);
    return count;
}
