/* Region proposals: boxes that are likely to hold an object of any kind. */
#pragma once

#include "geometry/rect.h"
#include "image/source.h"

enum { DEFAULT_PROPOSALS = 1000 };

struct proposals {
    struct scored_rect *boxes; /* whole pixels within the picture, best first; scores up to 1 */
    int count;
};

/* Up to `most`, which last until the frame ends. It drains `picture`: to read that again, call
 * source_keep first. */
struct proposals propose_regions(struct source *picture, int most);
