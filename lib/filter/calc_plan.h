/* Private to the calc files: what a formula means for one frame. */
#pragma once

#include "filter/calc.h"

enum meaning {
    MEANS_X,
    MEANS_Y,
    MEANS_WIDTH,
    MEANS_HEIGHT,
    MEANS_CHANNEL,
    MEANS_FRAME,
    MEANS_RANDOM,
    MEANS_EACH_COLOR, /* those from here on are of an image */
    MEANS_ONE_CHANNEL,
    MEANS_ALPHA,
    MEANS_LUMA,
    MEANS_MAXVAL
};

struct binding {
    enum meaning meaning;
    int image, channel;
};

/* The formula runs once for each colour channel, and a result is taken from its first few runs. */
struct calc_plan {
    struct calc_job job;
    struct binding *bindings; /* by variable */
    int *result_channels;     /* by result */
    int passes;
    int alpha_from; /* the image whose alpha the output keeps, or -1 */
    bool tolerant;
    bool flat; /* all channels are treated alike, so a row can pass for a longer grey one */
    const uint8_t *table; /* the output for each sample of a lone image, or NULL */
    bool table_clips;
};

/* Fills all but the table, and returns what the output is. */
struct image_info calc_make_plan(struct calc_plan *plan, const struct calc_job *job);

/* Labels are their own values; all else is a level. */
static inline int unit_of(const struct image_info *info)
{
    return info->kind == KIND_LABELS ? 1 : info->maxval;
}
