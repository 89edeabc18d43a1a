/* imgseg's loop: from frames, and the marks that go with them, to labels, drawings or cut-outs. */
#pragma once

#include "cli/cli.h"
#include "segment/segment.h"
#include "stream/companion.h"

struct segment_run {
    struct segment_job job; /* the settings */
    struct region box;
    LIST(double) points; /* x and y of each */
    struct companion markers, background;
    const char *scores_path, *energy_path, *range;
    bool draws, cuts_out;
    int style; /* an enum overlay_style */
};

/* Returns the exit status. */
int segment_frames(const struct cli *cli, struct segment_run *run);
