/* A whole picture as one vector: the chosen kinds of features, one after another. */
#pragma once

#include "feature/nearest.h"
#include "learn/examples.h"
#include "net/forward.h"

enum feature_kind {
    FEATURE_PIXELS,
    FEATURE_HISTOGRAM,
    FEATURE_HOG,
    FEATURE_SIFT,
    FEATURE_NETWORK,
    FEATURE_KINDS
};

struct picture_features {
    bool has[FEATURE_KINDS];
    struct input_shape shapes[FEATURE_KINDS];
    int starts[FEATURE_KINDS + 1]; /* the last is the length */
    float gains[FEATURE_KINDS];
    uint8_t *words;
    struct packed_descriptors vocabulary;
    struct model *backbone; /* in training; later the network lies in the classifier's own model */
    struct net *net;
    struct net_runner *runner;
    bool standardizes; /* the network takes patches of mean 0 and deviation 1 */
};

/* For training: what the options ask for, and then what follows from the examples. That returns the
 * examples' features, each kind scaled to a like spread. Free them with buffer_free. */
struct picture_features features_choose(const struct learn_options *options);
float *features_learn(struct picture_features *features, const struct examples *examples,
                      const struct learn_options *options);

static inline int features_length(const struct picture_features *features)
{
    return features->starts[FEATURE_KINDS];
}

/* For picture_reduce. */
int features_side(const struct picture_features *features);

/* A row for each picture, on all threads. */
void features_compute(float *rows, const struct picture_features *features,
                      const struct image *pictures, int count);

void features_to_model(const struct picture_features *features, struct model *model);
struct picture_features features_from_model(const struct model *model);
void features_free(struct picture_features *features);

/* Opens --network, and cuts it after --layer or else where its features are. */
struct net *open_backbone(const struct learn_options *options, struct model **model);

/* One picture as a network's input, as in its training. Any thread may call it. */
void network_input(float *out, const struct net *net, const struct image *picture,
                   bool standardizes);
