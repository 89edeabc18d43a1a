/* A picture as a detector sees it. Places are always in the picture's pixels. */
#pragma once

#include "learn/detector.h"

struct searched_picture {
    struct octaves octaves;
    float smallest;
    LIST(struct rect) proposals;
};

/* For the main thread. It drains `source`. */
struct searched_picture searched_picture_of(const struct detector *detector, struct source *source);
void searched_picture_free(struct searched_picture *picture);

/* A region, to be searched for objects of some sizes. Most pictures need just one. */
struct view {
    const struct searched_picture *picture;
    struct rect region, core; /* it answers for the objects whose centres are in the core */
    float smallest, largest;
    bool mirrored;        /* then all its places count from the picture's right */
    struct cell_map base; /* an R-CNN's; its owner frees it */
};

struct views {
    LIST(struct view) all;
};

void add_views(struct views *views, const struct detector *detector,
               const struct searched_picture *picture);

/* Whether the box is of the view's sizes, give or take a little, and centred in its core. */
bool view_answers_for(const struct view *view, struct rect box);

/* A place in the view as one in the picture, or the reverse. */
struct rect view_rect(const struct view *view, struct rect rect);
struct sample_grid view_grid(const struct view *view, struct sample_grid grid);

/* Maps in which objects of successive sizes fit the windows. */
struct view_pyramid {
    const struct detector *detector;
    const struct view *view;
    struct cell_map *levels;
    int count;
};

struct view_pyramid view_pyramid_of(const struct detector *detector, const struct view *view);
void view_pyramid_free(struct view_pyramid *pyramid);

/* The ratio of sizes between levels, as a power of 2. */
static inline float level_step(const struct detector *detector)
{
    return detector->backbone.net ? 1 / 3.0F : 1 / 5.0F;
}

/* The map that best shows an object of this size. */
const struct cell_map *pyramid_map(const struct view_pyramid *pyramid, float size);

/* The window's features, stretched so that its object fills the box. */
void describe_box(float *out, const struct view_pyramid *pyramid,
                  const struct object_window *window, struct rect box);

/* Chooses the layers. `last` names the deepest, or is NULL. It takes over the network. */
struct backbone backbone_of(struct net *net, const char *last);
void backbone_free(struct backbone *backbone);

/* The layers' outputs side by side, each of unit length. */
struct cell_map backbone_raw_map(const struct detector *detector, const struct view *view);

/* Sets the projection to the main axes of these raw cells, which it spoils. */
void backbone_fit(struct detector *detector, float *cells, int count, int seed);

/* It frees the raw map. */
struct cell_map backbone_project(const struct detector *detector, struct cell_map raw);

struct candidates {
    LIST(struct candidate) all;
};

struct candidate {
    struct rect first, moved, settled; /* as found, and after one move and two */
    float first_score, moved_score;
    int window;
};

/* The places that may hold an object. */
struct candidates find_candidates(const struct view_pyramid *pyramid);

/* One box for each object, best first, with its window as `id` and an uncalibrated score.
 * The caller frees them. */
struct scored_rect *merge_candidates(const struct view_pyramid *pyramid,
                                     const struct candidates *candidates, double overlap,
                                     size_t *count);
