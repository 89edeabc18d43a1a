/* Private to structure from motion: a reconstruction in progress. A feature is a keypoint,
 * numbered through all views, and a point's track is a chain of them. */
#pragma once

#include "geometry/similarity.h"
#include "math/buckets.h"
#include "recon/sfm_links.h"

#define USUAL_LEAST_ANGLE (1.2 * M_PI / 180)
#define TINY_ANGLE (0.3 * M_PI / 180) /* below this a point has no depth at all */
#define MOST_ERROR 4.0                /* weighted pixels, while the model grows */

/* What all models of one set of views share. */
struct sfm_graph {
    const struct sfm *sfm;
    int view_count, feature_count;
    int *view_of;            /* by feature */
    struct buckets links_of; /* by view */
};

struct model_view {
    struct camera camera;
    bool placed, barred, uses_prior;
    bool own_lens; /* it has a focal length of its own */
    int parent;    /* the view that it was mainly placed from, or -1 */
    int support;   /* its matches with the model's points; -1 if they must be counted again */
    int failed_at; /* its support when it last could not be placed */
};

struct model_point {
    double position[3];
    int first, length; /* of its track; length 0 once it is gone */
};

struct sfm_model {
    const struct sfm_graph *graph;
    struct model_view *views;
    int placed_count;
    LIST(struct model_point) points;
    int *point_of, *next; /* by feature; -1 for none */
    int strongest;        /* how many of each view's keypoints may start a point */
    double least_angle;   /* in radians, between the rays that start a point */
    bool own_lenses;      /* all views have */
    bool uses_late_links;
    double prior_sigma; /* of the priors' centres; 0 until the model is in their world */
    double noise;       /* the median weighted error when last measured */
};

static inline const struct sfm_view *model_input(const struct sfm_model *model, int view)
{
    return &model->graph->sfm->views.items[view];
}

static inline bool focal_is_guess(const struct sfm_view *view)
{
    return !view->lens_known && !(view->stated_focal > 0);
}

static inline const struct keypoint *model_keypoint(const struct sfm_model *model, int feature)
{
    const struct sfm_view *view = model_input(model, model->graph->view_of[feature]);
    return &view->photo.points[feature - view->first];
}

static inline const struct sfm_link *model_link(const struct sfm_model *model, int index)
{
    return &model->graph->sfm->links.items[index];
}

static inline int link_feature(const struct sfm_model *model, const struct sfm_link *link,
                               int match, int side)
{
    return model_input(model, link->views[side])->first + link->matches.pairs[match][side];
}

static inline bool link_in_use(const struct sfm_model *model, const struct sfm_link *link)
{
    return model->views[link->views[0]].placed && model->views[link->views[1]].placed &&
           (!link->late || model->uses_late_links);
}

/* sfm_model.c */
struct sfm_model sfm_model_new(const struct sfm_graph *graph, bool own_lenses);
struct sfm_model sfm_model_copy(const struct sfm_model *model);
void sfm_model_free(struct sfm_model *model);
void sfm_model_replace(struct sfm_model *model, struct sfm_model replacement);
double sfm_error(const struct sfm_model *model, int feature, const double position[3]);
/* Drops sightings that miss by more, and points that are then too weak. Measures the noise. */
void sfm_prune(struct sfm_model *model, double most_error);
/* Each sighting that a third view confirms adds up to 1, and the others less; half at `fair_error`.
 */
double sfm_score(const struct sfm_model *model, double fair_error);

/* sfm_tracks.c */
void sfm_retriangulate(struct sfm_model *model);
/* Turns the matches of a view's links, or of all links for -1, into new, longer or joined tracks.
 */
void sfm_weave(struct sfm_model *model, int view, double most_error);
void sfm_weave_link(struct sfm_model *model, const struct sfm_link *link, double most_error);
/* Among a link's inliers, how many have the same point on both sides, and how many have two. */
struct agreement {
    int same, different;
};
struct agreement sfm_link_agreement(const struct sfm_model *model, const struct sfm_link *link);
static inline bool is_open(struct agreement agreement)
{
    return agreement.different >= 10 + 2 * agreement.same;
}

/* sfm_adjust.c */
enum adjustment_depth { ADJUST_ROUGHLY, ADJUST_FINELY };
void sfm_adjust(struct sfm_model *model, enum adjustment_depth depth);
void sfm_adjust_around(struct sfm_model *model, int view);
/* As bundle_shake, for the key frames that are placed, in their order. */
bool sfm_shake(struct sfm_model *model, double noise, struct camera *shaken, int count);

/* sfm_doubt.c: warns if the sightings hold the answer loosely, and exits if they hardly do. */
void sfm_judge(struct sfm_model *model);

/* sfm_seed.c: the best start from a link not yet spent; no view is placed if there is none
 */
struct sfm_model sfm_seed(const struct sfm_graph *graph, bool own_lenses, bool *spent_links);

/* sfm_grow.c */
void sfm_grow(struct sfm_model *model);
void sfm_place_frames(struct sfm_model *model);

/* sfm_refocus.c. Gives a lens of its own to each view that fits far better with another focal
 * length. `freed` is the model as adjusted with a lens for each view. Returns how many. */
int sfm_refocus(struct sfm_model *model, const struct sfm_model *freed);

/* sfm_loops.c: whether any was closed */
bool sfm_close_loops(struct sfm_model *model);

/* sfm_frame.c */
void sfm_stand_up(struct sfm_model *model);
void sfm_move_world(struct sfm_model *model, const struct similarity *map);

/* sfm_priors.c */
bool sfm_align_to_priors(struct sfm_model *model); /* false if there are none */
