/* The reconstruction filters that resizing, warping and film share. */
#pragma once

enum filter {
    FILTER_LANCZOS, /* three lobes */
    FILTER_AREA,    /* a box: the overlap of pixels taken as squares */
    FILTER_BILINEAR,
    FILTER_NEAREST,
    FILTER_CATMULL_ROM,
    FILTER_MITCHELL, /* B = C = 1/3 */
    FILTER_GAUSSIAN  /* sigma 1/2 */
};

extern const char *const filter_names[];

/* Beyond this many pixels the weight is 0. */
double filter_radius(enum filter filter);

/* Up to a constant factor. */
double filter_weight(enum filter filter, double distance);
