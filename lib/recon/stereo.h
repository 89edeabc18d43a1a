/* Disparity from a rectified pair: left (x, y) shows what right (x - d, y) does. */
#pragma once

#include "flow/flow.h"

enum stereo_method { STEREO_SEMI_GLOBAL, STEREO_BLOCK };
extern const char *const stereo_method_names[];

enum { MAX_DISPARITIES = 4096, MAX_BLOCK_RADIUS = 15, OPEN_DISPARITY = INT32_MIN };

struct stereo_settings {
    int method, preset; /* the presets have the names of flow's */
    int low,
        high;   /* the range, or OPEN_DISPARITY for an end to be found; 0 is low for a given high */
    int radius; /* of a block */
    bool wants_mask; /* worth a further check, as `sparse` is */
    bool sparse;     /* leaves unknown what fails the checks */
};

/* Both last for the frame. */
struct disparity {
    struct padded_plane values;
    struct padded_plane checked; /* NaN where the right view hides a pixel or does not confirm it */
    bool found;                  /* if not, the views have no detail in common and all is NaN */
};

/* The pictures must be one size. */
struct disparity find_disparity(struct source *left, struct source *right,
                                const struct stereo_settings *settings);

/* At a stream's end: a warning if some pairs were not `found`, and no answer if none was. */
void report_unmatched_pairs(long unmatched, long all);

/* White where `checked` is NaN. */
struct source *unconfirmed_mask(const struct disparity *disparity);
