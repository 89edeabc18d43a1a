/* The vote of the nearest examples. They are kept as bytes and compared in integers, with every one
 * of them. */
#pragma once

#include "base/isa.h"
#include "learn/linear.h"
#include "net/model.h"

enum { MOST_NEIGHBORS = 100 };

struct neighbors {
    int count, dimensions, class_count, voters;
    const uint8_t *examples; /* a feature is lows[i] + step * its byte */
    const float *lows, *step, *classes;
    struct arena memory;
};

struct neighbors neighbors_learn(struct feature_rows rows, const int *classes, int class_count,
                                 int voters);

/* For each row, each class's share of the votes, which go by inverse distance. On all threads. */
void neighbors_vote(float *scores, const struct neighbors *neighbors, struct feature_rows rows);

void neighbors_to_model(const struct neighbors *neighbors, struct model *model);
struct neighbors neighbors_from_model(const struct model *model, int dimensions);

/* The dot products of QUERY_BLOCK rows with EXAMPLE_BLOCK others, all `length` apart. That is a
 * multiple of 2 * MAX_LANES. */
enum { QUERY_BLOCK = 4, EXAMPLE_BLOCK = 3 };
typedef void block_dots_fn(int64_t dots[QUERY_BLOCK][EXAMPLE_BLOCK], const int16_t *queries,
                           const int16_t *examples, size_t length);
ISA_DECLARE(block_dots_fn, block_dots);

/* Returns the squared length. */
typedef int64_t widen_bytes_fn(int16_t *out, const uint8_t *in, int count);
ISA_DECLARE(widen_bytes_fn, widen_bytes);
