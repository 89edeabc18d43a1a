/* Finding objects of learnt classes. Both kinds of model work in the same stages, and differ in
 * their features and in that an R-CNN also tries region proposals:
 *
 *   detector_views.c     cuts a picture into views of bounded size, each with a pyramid of maps
 *   detector_backbone.c  makes an R-CNN's map, from one pass of its network
 *   detector_search.c    scores windows and proposals, moves the best, scores again, suppresses
 *   detector_masks.c     gives each object a mask
 *
 * detector_lessons.h describes training. */
#pragma once

#include "geometry/rect.h"
#include "learn/cell_map.h"
#include "learn/linear.h"
#include "net/forward.h"

#include <math.h>

enum { SHAPE_SIDE = 24, MASK_PASSES = 3, MASK_CUES = 5, MAX_WINDOW_SIDE = 64 };

/* Odds, as logarithms, that a pixel near a box belongs to its object. */
struct mask_head {
    float *shape; /* by place alone: SHAPE_SIDE squared. NULL if the window has no head. */
    struct linear_model passes[MASK_PASSES]; /* the first reads the map, and the others colours */
};

/* What is known of the objects of one class that have about one shape. */
struct object_window {
    int label;
    float width, height; /* of the object, in cells */
    int columns, rows;   /* of cells, which take in its surroundings too */
    struct linear_model classifier;
    struct linear_model mover; /* to the object: shifts over the sides, and the sides' log ratios */
    float slope, offset;       /* from a score to the log odds of being right */
    struct mask_head mask;
};

struct backbone {
    struct net *net;
    struct net_runner *runner;
    int layers[2], layer_count; /* the finer first */
    int raw_channels;
    float *projection, *bias; /* [raw_channels][channels], and [channels] */
};

struct detector {
    struct model *file; /* that the network lies in, or NULL */
    LIST(char *) labels;
    LIST(struct object_window) windows;
    struct backbone backbone; /* its net is NULL for gradients */
    int channels;
    /* A size is the square root of an area. */
    float window_cells; /* the size of every window's object, in cells */
    float smallest;     /* the least size to look for, in pixels */
    bool smallest_is_fixed;
};

struct detector *detector_open(const char *path);
void detector_write(const struct detector *detector, struct output *out);
void detector_free(struct detector *detector);

static inline float rect_size(struct rect rect)
{
    return (float)sqrt(rect_area(rect));
}

static inline int window_length(const struct detector *detector, const struct object_window *window)
{
    return window->columns * window->rows * detector->channels;
}

enum { NETWORK_CELL = 16 };

/* The size of the smallest object in the samples that features are made from. */
static inline float sampled_size(const struct detector *detector)
{
    return detector->window_cells * (float)(detector->backbone.net ? NETWORK_CELL : GRADIENT_CELL);
}

/* Pictures are enlarged only so far. */
static inline float least_searchable_size(const struct detector *detector)
{
    return sampled_size(detector) / 5;
}

static inline int mask_cue_count(const struct detector *detector, int pass)
{
    return pass ? MASK_CUES : detector->channels + 1;
}

static inline float window_chance(const struct object_window *window, float score)
{
    return 1 / (1 + expf(-window->slope * score - window->offset));
}

/* Positive inside the object. */
struct object_mask {
    struct sample_grid grid;
    float *odds;
};

struct detections {
    struct scored_rect *boxes; /* whole pixels, best first; `id` is the place in `masks` */
    struct object_mask *masks; /* or NULL */
    size_t count;
};

#define DEFAULT_MIN_SCORE 0.4
#define DEFAULT_DETECTION_OVERLAP 0.4

struct detection_request {
    double min_score, overlap;
    int most; /* negative for no limit */
    bool masks;
};

/* They last until the frame ends. It drains `picture`. */
struct detections detect_objects(const struct detector *detector, struct source *picture,
                                 const struct detection_request *request);

/* A label map in which n is the n-th detection. */
struct source *instance_labels(const struct detections *found, int width, int height);
