/* Bags of visual words: SIFT on a dense grid at two scales, each descriptor counted as its nearest
 * word, over the whole picture and over each quarter. */
#pragma once

#include "feature/nearest.h"
#include "learn/picture_input.h"

enum { BAG_REGIONS = 5, BAG_SIDE = 160 };

/* `count` words of SIFT_LENGTH bytes, which the caller frees. */
uint8_t *words_learn(const struct image *pictures, int picture_count, struct input_shape shape,
                     int count, int seed);

/* BAG_REGIONS values for each word. Any thread may call it. */
void word_bag(float *out, const struct image *picture, struct input_shape shape,
              const struct packed_descriptors *words);
