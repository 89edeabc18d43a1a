/* Multi-view stereo: a depth map for each view from its neighbours, and their fusion into points.
 * Call mvs_add for each picture, then mvs_solve, and then ask for results. */
#pragma once

#include "geometry/camera.h"
#include "geometry/mesh.h"
#include "recon/photo.h"

enum { MAX_MVS_SOURCES = 8, MAX_MVS_NEIGHBORS = 16, MAX_MVS_SIDE = 16000 };

/* Narrows the depths between which a row of pixels is searched. The camera is a pinhole, at any
 * of the sizes that are searched. A pixel left without near < far is skipped. Any thread calls. */
typedef void depth_bounds_fn(void *context, const struct camera *camera, int y, float *near,
                             float *far);

struct mvs_settings {
    int longest_side;        /* larger pictures are shrunk */
    int sources;             /* the views that each is compared with */
    int agreeing;            /* the depth maps, its own included, that must agree on a point */
    double tolerance;        /* of that agreement, in pixels */
    double range[2];         /* of depths in all views, or zeros to find them */
    depth_bounds_fn *bounds; /* or NULL */
    void *bounds_context;
    uint64_t seed;
};

#define MVS_DEFAULTS                                                        \
    {                                                                       \
        .longest_side = 2000, .sources = 5, .agreeing = 2, .tolerance = 1.5 \
    }

struct mvs_view {
    struct camera given, camera; /* the second is the pinhole of all the arrays below */
    uint8_t (*colors)[3];
    uint8_t *gray; /* 0 where nothing is seen */
    struct photo photo;
    int neighbors[MAX_MVS_NEIGHBORS], neighbor_count; /* the best first */
    bool matched;     /* false if its neighbours and depths had to be guessed from the cameras */
    double near, far; /* about where its surfaces lie */
    float *depths;    /* 0 where unknown */
    int8_t (*normals)[3]; /* in the camera's axes, times 127 */
    bool *clear;          /* another picture looks very like it there */
    size_t known;         /* how many depths pass the check */
};

struct mvs {
    struct mvs_settings settings;
    LIST(struct mvs_view) views;
};

/* The camera must be of the picture's size. */
void mvs_add(struct mvs *mvs, const struct camera *camera, struct source *picture);

void mvs_solve(struct mvs *mvs);

/* A view's checked depths for its given camera, NaN where unknown, until the frame ends. */
struct source *mvs_depth_map(const struct mvs *mvs, int view);

/* With colours and normals; a surface that several views see appears once. */
struct mesh mvs_cloud(const struct mvs *mvs);

void mvs_free(struct mvs *mvs);

/* The stages of mvs_solve. */
void mvs_choose_neighbors(struct mvs *mvs);
void mvs_search_depths(struct mvs *mvs, int view);
void mvs_check_depths(struct mvs *mvs);
