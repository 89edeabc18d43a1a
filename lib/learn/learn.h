/* What imglearn's options ask for, and its methods. See imglearn(1). */
#pragma once

#include "io/output.h"

enum learn_method {
    LEARN_CNN,
    LEARN_SVM,
    LEARN_LOGISTIC,
    LEARN_KNN,
    LEARN_DETECTOR,
    LEARN_RCNN,
    LEARN_SURROGATE
};

/* A number is 0 and a text NULL where no option gave it, and the method then chooses. */
struct learn_options {
    enum learn_method method;
    const char *const *paths; /* of pictures, folders already opened; none is standard input */
    int path_count;
    const char *const *folder_names; /* for each path: the folder that names its class */
    const char *model_path;          /* -o; NULL is standard output */
    int seed;

    const char *labels_path;
    const char *boxes_path;
    const char *const *mask_paths; /* label maps, one for each picture */
    int mask_count;
    bool foreground; /* all their values but 0 are one class */

    int width, height; /* --size: of a classifier's input, a detector's window, or a patch */
    double validation; /* the share of examples held out; negative if not given */

    const char *features;     /* names between commas */
    const char *network_path; /* pretrained */
    const char *layer;        /* of that network */
    double cost;              /* C, which weighs errors against large weights */
    int neighbors, words;

    const char *architecture_path, *checkpoint_path, *augment, *freeze;
    int epochs, batch;
    double rate, decay; /* the decay is negative if not given */
};

/* Each trains, reports on standard error unless `quiet`, and writes the model to `out`, which the
 * caller has opened and commits. */
typedef void learn_fn(const struct learn_options *options, struct output *out);
learn_fn learn_cnn, learn_surrogate;
learn_fn learn_classifier; /* svm, logistic and knn */
learn_fn learn_pixels;     /* cnn, svm and logistic with masks */
learn_fn learn_detector, learn_rcnn;
