/* One picture on another: Porter and Duff's operators, and blend modes. */
#pragma once

#include "image/source.h"

enum composite_op {
    COMPOSITE_OVER,
    COMPOSITE_IN,
    COMPOSITE_OUT,
    COMPOSITE_ATOP,
    COMPOSITE_XOR,
    COMPOSITE_DST_OVER,
    COMPOSITE_DST_IN,
    COMPOSITE_DST_OUT,
    COMPOSITE_DST_ATOP,
    COMPOSITE_SRC,
    COMPOSITE_DST,
    COMPOSITE_CLEAR,
    COMPOSITE_ADD,
    COMPOSITE_MULTIPLY,
    COMPOSITE_SCREEN
};

extern const char *const composite_op_names[];

/* A coloured screen behind the front's subject. */
struct screen_key {
    double color[3];  /* as levels; not a grey */
    bool measured;    /* the colour is only a hue: find the screen's own in the front */
    double tolerance; /* how much weaker a colour is still all screen, from 0 to 1; NaN is chosen */
};

struct composite_job {
    enum composite_op op;
    struct source *front, *back;
    struct source *matte;         /* of the front's size, or NULL */
    const struct screen_key *key; /* or NULL */
    const double *background;     /* levels and alpha, if there is no back */
    int x, y;                     /* of the front's first pixel in the back */
    float opacity;
    bool stored;
    bool front_premultiplied, back_premultiplied, output_premultiplied;
};

/* Of the back's size. A measured key reads the whole front before this returns. */
struct source *composite(const struct composite_job *job);
