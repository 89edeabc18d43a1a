/* Scoring a mask or a label map against the truth. Each score is 1 for a perfect result. */
#pragma once

#include "image/source.h"

struct region_scores {
    double overlap;    /* intersection over union, averaged over the labels other than 0 */
    double covering;   /* each true region's best overlap with any region, weighted by area */
    double rand;       /* the share of pixel pairs on whose being together the two agree */
    double boundary_f; /* the F-measure of boundary pixels that lie near one of the other's */
};

/* Whether two images of these kinds should get these scores. */
bool are_regions(const struct image_info *truth, const struct image_info *result);

/* The images must be one size, and are read as read_labels does. Against a mask, all labels are
 * one. `tolerance` is in pixels; a negative one stands for 0.75% of the diagonal. */
struct region_scores compare_regions(struct source *truth, struct source *result, double tolerance);
