/* Choosing strong points that also cover the picture. */
#pragma once

#include "feature/harris.h"

struct spread_rule {
    int width, height;
    int max_count;
    double min_distance; /* points of about the same scale are never closer than this */
    /* While there are enough candidates, points also keep this fraction of the spacing that
     * max_count points would have on a square grid. */
    double spread;
    /* Points chosen earlier. They count towards max_count and keep others away, but are not
     * returned. */
    struct keypoints taken;
    /* Moves a point that is about to be taken. May be NULL. */
    void (*refine)(void *context, struct keypoint *point);
    void *context;
};

/* Reorders the candidates. Only those that are looked at get sorted or refined. */
struct keypoints choose_spread_points(struct keypoints candidates, const struct spread_rule *rule);
