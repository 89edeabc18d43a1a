/* imgclassify's run loops: from pictures to rows, or to maps. */
#pragma once

#include "cli/cli.h"
#include "net/model.h"
#include "stream/picture_files.h"

struct classify_run {
    const struct model *model;
    struct picture_files files;
    struct sink sink;
    int top;
    bool gives_features, draws;
    const char *layer;
    double scale; /* 0 leaves it to the model */
};

/* Each writes every frame's result, and leaves the sink open. */
void classify_pictures(struct classify_run *run);
void classify_pixels(struct classify_run *run);
void classify_windows(struct classify_run *run); /* a network, slid over the picture */

/* The `top` highest scores, each as a row. */
void put_best_classes(struct classify_run *run, const float *scores, const char *name, long frame);
