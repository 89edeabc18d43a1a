/* Masks and label maps as people save them, with or without a tag. */
#pragma once

#include "segment/runs.h"

struct labelling {
    struct runs runs;
    bool is_mask; /* then every run has label 1 */
};

/* Each grey value is a label, and 0 is background, as are clear and unknown pixels. Colours are
 * numbered from 1, brightest first. A mask with soft edges is cut at half, and a cut-out gives its
 * alpha. False for anything else of continuous tone. This keeps `map` whole unless it is tagged. */
bool try_read_labels(struct source *map, struct labelling *labelling);

/* Refuses instead. */
struct labelling read_labels(struct source *map);
