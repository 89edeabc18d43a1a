/* Training a detector:
 *
 *   detector_lessons.c    reads pictures, boxes and masks, and fits windows to the boxes' shapes
 *   detector_examples.c   describes jittered and mirrored objects, then rounds of hard negatives
 *   detector_learn.c      fits classifiers and movers, and calibrates scores by cross-validation
 *   detector_mask_head.c  fits the mask heads */
#pragma once

#include "learn/detector_views.h"
#include "learn/learn.h"

struct known_object {
    struct rect rect;
    int label;            /* of the detector, or -1 */
    bool ignored;         /* neither to be found nor to be taken for background */
    struct rect mask_box; /* a little off, as a detection would be */
    uint8_t *mask;        /* 0 or 1 for each sample of its mask_grid, or NULL */
};

struct lesson {
    struct searched_picture picture; /* first, so that a view leads back to its lesson */
    LIST(struct known_object) objects;
};

struct lessons {
    LIST(struct lesson) all;
    struct views views; /* any mirrored one follows its original */
    int seed;
};

static inline const struct lesson *lesson_of(const struct view *view)
{
    return (const struct lesson *)view->picture;
}

/* Also gives the detector its labels, windows and smallest size. */
struct lessons lessons_read(struct detector *detector, const struct learn_options *options);
void lessons_free(struct lessons *lessons);

/* Whether the window is to learn this object from this view. */
bool window_suits(const struct detector *detector, int window, const struct view *view,
                  const struct known_object *object);

/* Shifted and stretched by up to that share of each side. */
struct rect jittered(struct rect box, double share, uint64_t key);

enum example_role { ROLE_BACKGROUND, ROLE_OBJECT, ROLE_TO_MOVE };

struct box_example {
    float *features;
    float move[4]; /* for ROLE_TO_MOVE */
    enum example_role role;
    int view;
    bool exact; /* an object in its own box */
};

/* Those of one window. */
struct box_examples {
    LIST(struct box_example) all;
};

/* Each adds to the examples of every window. */
void add_first_examples(struct box_examples *examples, const struct detector *detector,
                        const struct lessons *lessons);
void add_hard_negatives(struct box_examples *examples, const struct detector *detector,
                        const struct lessons *lessons, int round);

/* Drops the mirrored views, and their examples, that show a class which has a left and a right. */
void drop_misleading_mirrors(struct box_examples *examples, const struct detector *detector,
                             struct lessons *lessons);

/* Drops the background that the classifier is sure of. */
void drop_easy_negatives(struct box_examples *examples, const struct linear_model *classifier);

/* Whether a box shows, or may show, an object of that class. */
bool near_object(const struct view *view, struct rect box, int label, bool only_ignored);

void learn_mask_heads(struct detector *detector, const struct lessons *lessons);
