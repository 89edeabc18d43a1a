/* The label maps that a per-pixel classifier learns from, with one numbering of classes for all. */
#pragma once

#include "learn/examples.h"

struct class_map {
    int width, height; /* the picture's working size */
    int32_t *classes;  /* negative where a pixel is left out */
};

struct mapped_examples {
    struct examples examples; /* its labels name the classes */
    struct class_map *maps;
    int class_count;
};

/* The size at which a picture is worked on: its own, or less to keep within the area. */
void working_size(int *width, int *height, double area);

/* Grey values below 64 are the classes themselves, and beside those 255 is left out. Other values,
 * or colours, are numbered in order, except that VOC's palette gives its own numbers. */
struct mapped_examples mapped_examples_read(const struct learn_options *options, double area);
void mapped_examples_free(struct mapped_examples *all);
