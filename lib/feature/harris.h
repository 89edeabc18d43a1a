/* Corners from the structure tensor. */
#pragma once

#include "image/source.h"

enum corner_score { SCORE_HARRIS, SCORE_MIN_EIGEN };
extern const char *const corner_score_names[];

enum { MAX_CORNER_SIGMA = 16 };

struct keypoint {
    float x, y, response;
    float scale; /* the sigma that it was found at */
};

struct keypoints {
    struct keypoint *items; /* strongest first; lasts for the frame */
    size_t count;
};

struct corner_settings {
    enum corner_score score;
    double sigma, k;
    double threshold; /* of the strongest corner's contrast */
    double min_distance;
    double spread; /* see choose_spread_points */
    int max_count;
    struct keypoints taken; /* see choose_spread_points */
};

/* Keeps the picture's rows for the rest of the frame. */
struct keypoints find_corners(struct source *picture, const struct corner_settings *settings);

/* The same at every scale from sigma up, keeping corners where the Laplacian peaks in scale. */
struct keypoints find_scaled_corners(struct source *picture,
                                     const struct corner_settings *settings);
