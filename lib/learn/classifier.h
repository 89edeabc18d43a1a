/* Any model that turns a whole picture into scores for its classes, or into features. */
#pragma once

#include "learn/neighbors.h"
#include "learn/picture_features.h"

struct classifier {
    const struct model *model;
    int outputs, layer; /* the second is a network's, that gives them */
    int side, batch;    /* for a batch_plan */
    bool gives_features, needs_softmax;
    struct picture_features features; /* of a network classifier, only its `net` and `runner` */
    struct linear_model linear;
    struct neighbors neighbors;
};

/* Refuses a model of another kind, and names the tool for it. `layer` may be NULL. */
struct classifier classifier_open(const struct model *model, bool gives_features,
                                  const char *layer);
void classifier_free(struct classifier *classifier);

/* `outputs` values for each picture, on all threads. */
struct tensor classifier_run(const struct classifier *classifier, const struct image *pictures,
                             int count);
