/* A class for each pixel. The head is linear, so it is applied to each map of the hypercolumns at
 * that map's own resolution, and only its few outputs are enlarged and summed. */
#pragma once

#include "learn/class_maps.h"
#include "learn/hypercolumns.h"
#include "learn/linear.h"

#define PIXELS_KIND "pixels"

struct pixel_classifier {
    struct column_source columns;
    struct linear_model head; /* with no outputs, the one map holds the scores */
    struct linear_model top;  /* if it has outputs, it follows the head and a ReLU */
    int classes;
    double area; /* for working_size */
};

struct pixel_classifier pixel_classifier_from_model(const struct model *model);
void pixel_classifier_to_model(const struct pixel_classifier *classifier, struct model *model);
void pixel_classifier_free(struct pixel_classifier *classifier);

struct pixel_scores {
    struct column_map logits;
    int width, height; /* that the picture was worked on at */
};

/* Any thread may call it. The caller frees logits.cells. */
struct pixel_scores score_pixels(const struct pixel_classifier *classifier,
                                 const struct image *picture, int width, int height);

/* At any size: a channel of probabilities for each class, or else a map of the likeliest. The
 * scores must outlast the frame. */
struct source *pixel_scores_image(const struct pixel_scores *scores, int width, int height,
                                  bool as_labels);

/* Private to training. `order` lists the pictures, of which the first `count` may be used. */
struct pixel_course {
    const struct learn_options *options;
    struct mapped_examples all;
    int *order, count;
    float *class_weights; /* up to 1, and larger for rare classes */
};
void train_pixel_head(struct pixel_classifier *classifier, const struct pixel_course *course);
struct net *train_pixel_network(const struct pixel_course *course);
