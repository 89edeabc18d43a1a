/* Which pictures show the same place, by a visual vocabulary that is learnt from the pictures
 * themselves: a k-means tree whose leaves are words, with rare words counting for most. */
#pragma once

#include "feature/nearest.h"
#include "math/buckets.h"

struct vocabulary {
    int picture_count;
    struct buckets words_of;    /* by picture */
    struct buckets pictures_of; /* by word; each picture once */
    float *word_weights, *picture_weights;
};

/* `pictures` says which picture each descriptor is from, in rising order. */
struct vocabulary vocabulary_learn(const struct packed_descriptors *descriptors,
                                   const int *pictures, int picture_count, uint64_t seed);
void vocabulary_free(struct vocabulary *vocabulary);

/* How alike each picture is to this one, from 0 to 1; 0 for itself. */
void vocabulary_likeness(float *likeness, const struct vocabulary *vocabulary, int picture);
