/* Random changes to training pictures. Each is a function of its key alone. */
#pragma once

#include "learn/picture_input.h"

/* The largest change of each sort; 0 is none. */
struct augmentation {
    float shift;    /* a share of each side */
    float scale;    /* in octaves */
    float stretch;  /* the same, of one direction against the other */
    float rotation; /* in degrees */
    float flip;     /* 1 for left and right exchanged */
    float color;    /* of each channel's gain, in octaves */
    float contrast; /* the same of all together, and of the gamma */
    float blur;     /* sigma in pixels, up to 2 */
};

/* Keeps of `amounts` the changes that a list such as "shift,flip" names. */
struct augmentation augmentation_named(const char *list, struct augmentation amounts);

bool augmentation_varies(const struct augmentation *amounts);

/* The input's centre goes to about the output's, and its edges are repeated outwards. Both have the
 * same channels. */
void augment_levels(float *out, struct input_shape out_shape, const float *in,
                    struct input_shape in_shape, const struct augmentation *amounts, uint64_t key);
