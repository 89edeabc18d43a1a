/* What training minimises. Each fills the gradient of its sum by the output. */
#pragma once

#include "net/tensor.h"

struct loss {
    double sum, weight; /* the mean loss is their ratio */
    long right, count;
};

/* Cross-entropy of the softmax over the channels, at each place whose class is not negative. */
struct loss class_loss(float *gradient, const struct tensor *scores, const int *classes,
                       const float *class_weights);

/* Pictures 2i and 2i + 1 are views of one thing. Each view has to pick its partner from all the
 * others, by the cosines of their outputs. */
struct loss pair_loss(float *gradient, const struct tensor *outputs);
