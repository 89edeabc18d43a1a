/* The size, place and shape of objects, in pixels. Results are by label, and last for the frame. */
#pragma once

#include "segment/runs.h"

struct measures {
    double area, perimeter;
    double x, y;                  /* the centroid */
    double major, minor, angle;   /* semi-axes of the ellipse with the same moments; degrees */
    int left, top, right, bottom; /* all inside the object's box */
    int first_x;                  /* of the first pixel in the top row */
};

/* No label may be past `largest`. */
struct measures *measure_objects(const struct runs *runs, int32_t largest);

/* Mean levels of R, G and B, weighted by alpha, or NaN where no pixel counts. The picture must be
 * grey or RGB. */
struct mean_color {
    double level[3], weight;
};
struct mean_color *measure_colors(const struct runs *runs, int32_t largest, struct source *picture);
