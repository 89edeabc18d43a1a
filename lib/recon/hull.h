/* The solid that lies inside an object's outline in every view. */
#pragma once

#include "geometry/camera.h"
#include "geometry/isosurface.h"
#include "image/source.h"

enum hull_method { HULL_BY_CONTENT = -1, HULL_SILHOUETTE, HULL_PHOTO };
enum { MAX_HULL_CELLS = 2048, MAX_PHOTO_HULL_CELLS = 512, MAX_HULL_MISSES = 15 };

struct hull_view {
    struct camera camera; /* a pinhole, of the size of the planes below */
    float project[3][4];
    /* Negative on the object: pixels to the outline, or how unlike the object a colour is. */
    float *field;
    uint16_t *colors;        /* a photo's, as bins of a histogram */
    double centre[2], reach; /* of the object in the picture, or of the picture */
    bool is_cropped;         /* the object may go on beyond the picture */
};

struct hull {
    int method; /* an enum hull_method */
    int cells;  /* along the longest side, or 0 for the method's usual number */
    int misses; /* silhouettes that a point of the hull may lie outside */
    double smoothness;
    double box[2][3]; /* NaN to find it */
    LIST(struct hull_view) views;
};

/* A posed_image_fn; its context is the hull. */
void hull_add(void *context, const struct camera *camera, struct source *picture);

/* Watertight. Stops with no answer if the views have nothing in common. */
struct mesh hull_solve(struct hull *hull);
void hull_free(struct hull *hull);
