/* Average precision, by the rules of PASCAL VOC and of COCO. */
#pragma once

#include "learn/box_trial.h"

enum precision_rule { RULE_COCO, RULE_VOC, RULE_VOC2007 };
enum object_size { SIZE_ANY, SIZE_SMALL, SIZE_MEDIUM, SIZE_LARGE, SIZE_KINDS };
enum { COCO_OVERLAPS = 10 };

/* From 0.5 to 0.95. */
extern const double coco_overlaps[COCO_OVERLAPS];

struct precision_settings {
    enum precision_rule rule;
    const double *overlaps; /* rising; only COCO's rule takes more than one */
    int overlap_count;
    int most; /* results of one label in one image */
};

struct curve_point {
    double score, recall, precision;
};

/* A figure is NaN where there is no object to find. */
struct label_precision {
    int objects, results; /* that count at the first overlap */
    double ap_at[COCO_OVERLAPS];
    double ap[SIZE_KINDS], recall[SIZE_KINDS]; /* means over the overlaps */
    double recall_of_1, recall_of_10;          /* with so many results an image */
    LIST(struct curve_point) curve;            /* at the first overlap: one for each result */
};

/* One for each label. */
struct label_precision *measure_precision(const struct box_trial *trial,
                                          const struct precision_settings *settings);
void free_precision(struct label_precision *labels, int count);

/* For proposals: each true object's best overlap with the first `most` results of its image.
 * Crowds and difficult objects are left out. Returns how many; the caller frees them. */
size_t best_overlaps(double **overlaps, const struct box_trial *trial, const struct buckets *ranked,
                     int most);
