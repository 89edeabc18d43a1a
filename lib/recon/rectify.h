/* Warps that put each point of a scene on the same row in two views. */
#pragma once

#include "feature/fit.h"

enum rectified_fit { RECTIFY_CENTER, RECTIFY_INSIDE, RECTIFY_ALL };
extern const char *const rectified_fit_names[];

struct rectification {
    int width, height;
    struct camera before[2]; /* from matches, only the sizes are set */
    double maps[2][3][3];    /* from each view, without its lens distortion, to its result */
    struct camera after[2];  /* from cameras only */
};

/* Each fails with no answer if the cameras are in one place, or one looks towards the other. */
struct rectification rectify_cameras(const struct camera cameras[2], enum rectified_fit fit);
struct rectification rectify_matches(const struct point_pair *pairs, size_t count,
                                     const struct camera sizes[2], enum rectified_fit fit,
                                     uint64_t seed);
