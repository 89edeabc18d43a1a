#include "learn/neighbors.h"

#include "base/fail.h"
#include "base/threads.h"

#include <math.h>

enum { MOST_QUERIES = 64 }; /* that share a pass over the examples */

struct neighbors neighbors_learn(struct feature_rows rows, const int *classes, int class_count,
                                 int voters)
{
    size_t length = rows.dimensions;
    struct arena memory = { 0 };
    float *lows = arena_alloc(&memory, (2 * length + 1 + rows.count) * sizeof *lows);
    float *highs = lows + length, *step = highs + length, *own_classes = step + 1;
    uint8_t *examples = arena_alloc(&memory, length * rows.count);
    for (size_t k = 0; k < length; k++)
        lows[k] = highs[k] = rows.row[0][k];
    for (int i = 0; i < rows.count; i++) {
        const float *restrict row = rows.row[i];
        for (size_t k = 0; k < length; k++) {
            lows[k] = MIN(lows[k], row[k]);
            highs[k] = MAX(highs[k], row[k]);
        }
    }
    float range = 1e-30F;
    for (size_t k = 0; k < length; k++)
        range = MAX(range, highs[k] - lows[k]);
    if (!isfinite(range))
        fail("the pictures' values are too large to learn from");
    *step = range / UINT8_MAX;
    for (int i = 0; i < rows.count; i++) {
        const float *restrict row = rows.row[i];
        uint8_t *restrict bytes = examples + i * length;
        own_classes[i] = (float)classes[i];
        for (size_t k = 0; k < length; k++)
            bytes[k] = (uint8_t)(int)((row[k] - lows[k]) * (UINT8_MAX / range) + 0.5F);
    }
    return (struct neighbors){ rows.count, rows.dimensions, class_count, voters, examples, lows,
                               step,       own_classes,     memory };
}

struct shortlist {
    int count;
    int64_t square; /* of the query's length */
    struct candidate {
        int64_t distance; /* squared */
        int example;
    } nearest[MOST_NEIGHBORS + 1];
};

static void offer(struct shortlist *list, int most, struct candidate candidate)
{
    int at = list->count;
    for (; at && list->nearest[at - 1].distance > candidate.distance; at--)
        list->nearest[at] = list->nearest[at - 1];
    list->nearest[at] = candidate;
    list->count += list->count < most;
}

struct ballot {
    float *scores;
    const struct neighbors *neighbors;
    struct feature_rows rows;
};

/* A query may lie outside the examples' range, up to what the integer sums can hold. */
static int64_t quantize_query(int16_t *out, const struct neighbors *neighbors, const float *row)
{
    int64_t square = 0;
    for (int k = 0; k < neighbors->dimensions; k++) {
        float place = (row[k] - neighbors->lows[k]) / *neighbors->step;
        out[k] = (int16_t)((int)(CLAMP(place, -1000.0F, 1000.0F) + 1000.5F) - 1000);
        square += (int64_t)out[k] * out[k];
    }
    return square;
}

static void count_votes(float *scores, const struct neighbors *neighbors,
                        const struct shortlist *list)
{
    float sum = 0;
    memset(scores, 0, neighbors->class_count * sizeof *scores);
    for (int i = 0; i < list->count; i++) {
        float vote = 1 / sqrtf((float)list->nearest[i].distance + 1e-12F);
        scores[(int)neighbors->classes[list->nearest[i].example]] += vote;
        sum += vote;
    }
    for (int k = 0; k < neighbors->class_count; k++)
        scores[k] /= sum;
}

static void vote_on_range(void *context, size_t begin, size_t end)
{
    const struct ballot *job = context;
    const struct neighbors *all = job->neighbors;
    int count = (int)(end - begin), padded = round_up(count, QUERY_BLOCK);
    size_t length = round_up(all->dimensions, 2 * MAX_LANES);
    size_t bytes = (padded + EXAMPLE_BLOCK) * length * sizeof(int16_t);
    int16_t *queries = memset(buffer_alloc(bytes), 0, bytes), *examples = queries + padded * length;
    struct shortlist *lists = xcalloc(padded, sizeof *lists);
    block_dots_fn *multiply = ISA_PICK(block_dots);
    for (int q = 0; q < count; q++)
        lists[q].square = quantize_query(queries + q * length, all, job->rows.row[begin + q]);
    for (int first = 0; first < all->count; first += EXAMPLE_BLOCK) {
        int block = MIN(EXAMPLE_BLOCK, all->count - first);
        int64_t squares[EXAMPLE_BLOCK], dots[QUERY_BLOCK][EXAMPLE_BLOCK];
        for (int e = 0; e < block; e++)
            squares[e] = ISA_PICK(widen_bytes)(
                examples + e * length, all->examples + (size_t)(first + e) * all->dimensions,
                all->dimensions);
        for (int q = 0; q < count; q++) {
            struct shortlist *list = &lists[q];
            if (q % QUERY_BLOCK == 0)
                multiply(dots, queries + q * length, examples, length);
            for (int e = 0; e < block; e++) {
                int64_t distance = list->square + squares[e] - 2 * dots[q % QUERY_BLOCK][e];
                if (list->count < all->voters || distance < list->nearest[all->voters - 1].distance)
                    offer(list, all->voters, (struct candidate){ distance, first + e });
            }
        }
    }
    for (int q = 0; q < count; q++)
        count_votes(job->scores + (begin + q) * all->class_count, all, &lists[q]);
    free(lists);
    buffer_free(queries);
}

void neighbors_vote(float *scores, const struct neighbors *neighbors, struct feature_rows rows)
{
    int share = round_up(divide_up(MAX(rows.count, 1), thread_count()), QUERY_BLOCK);
    parallel_ranges(rows.count, MIN(share, MOST_QUERIES), vote_on_range,
                    &(struct ballot){ scores, neighbors, rows });
}

void neighbors_to_model(const struct neighbors *neighbors, struct model *model)
{
    model_put_number(model, "neighbors", neighbors->voters);
    model_put_floats(model, "examples.class", SHAPE(neighbors->count), neighbors->classes);
    model_put_floats(model, "examples.low", SHAPE(neighbors->dimensions), neighbors->lows);
    model_put_floats(model, "examples.step", SHAPE(1), neighbors->step);
    model_put_bytes(model, "examples", SHAPE(neighbors->count, neighbors->dimensions),
                    neighbors->examples);
}

struct neighbors neighbors_from_model(const struct model *model, int dimensions)
{
    int64_t count = model_shape(model, "examples", 2).sides[0];
    count = CLAMP(count, 1, INT32_MAX / 2);
    struct neighbors neighbors = { (int)count, dimensions, model->label_count,
                                   .voters = model_integer(model, "neighbors", 1, MOST_NEIGHBORS) };
    neighbors.examples = model_bytes(model, "examples", SHAPE(count, dimensions));
    neighbors.lows = model_floats(model, "examples.low", SHAPE(dimensions));
    neighbors.step = model_floats(model, "examples.step", SHAPE(1));
    neighbors.classes = model_floats(model, "examples.class", SHAPE(count));
    for (int i = 0; i < count; i++)
        if (!(neighbors.classes[i] >= 0 && neighbors.classes[i] < (float)model->label_count))
            fail_at(model->name, 0, "example %d has a class that the model does not name", i);
    return neighbors;
}
