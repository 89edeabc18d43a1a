/* The pictures that a classifier learns from, held in memory with their classes. */
#pragma once

#include "learn/labels.h"
#include "learn/learn.h"
#include "learn/picture_input.h"

struct examples {
    int count;
    struct image *pictures; /* of any sizes, depths and channels; see picture_levels */
    int *classes;           /* NULL without labels */
    struct label_set labels;
};

/* Pictures far larger than `side` pixels a side are reduced as they arrive, by picture_reduce.
 * If `labelled`, classes come from --labels or from folders' names, and there are at least two. */
struct examples examples_read(const struct learn_options *options, int side, bool labelled);
void examples_free(struct examples *examples);

/* --size, or else the usual size among the examples, scaled down to an area of `side` squared if it
 * is larger. It has three channels if any example has colour. */
struct input_shape examples_shape(const struct examples *examples,
                                  const struct learn_options *options, int side);

/* All indices in random order, in memory that the caller frees. The last `*held_out` are that share
 * of each class, which always keeps one example. */
int *examples_split(const struct examples *examples, double share, int seed, int *held_out);

/* "held-out accuracy 91.2% (456 of 500)" on standard error, unless `quiet`. */
void report_accuracy(int right, int count);
