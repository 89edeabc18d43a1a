/* A frame as flow sees it, built once and used with the frames before and after it. */
#pragma once

#include "flow/field.h"

enum { FLOW_COLORS = 3, MAX_FLOW_PIXELS = 1 << 28 };

struct flow_frame {
    int channels; /* brightness, and then perhaps two colour differences */
    struct plane_pyramid pyramids[FLOW_COLORS];
    float least_contrast; /* below this, what varies may be rounding */
};

/* `blur` is a sigma for the finest level, against noise and aliasing. */
struct flow_frame flow_frame_load(struct source *picture, bool in_color, double blur);

/* The same brightness, but level 0 has a size and no pixels, unless it is the only one. */
struct flow_frame flow_frame_load_halved(struct source *picture);
void flow_frame_free(struct flow_frame *frame);

/* One level of two frames. A value of frame i counts as value * gain[i] + offset[i], which
 * gives the first a fixed contrast and the second the lighting of the first. */
struct flow_level {
    int index, channels;
    const struct padded_plane *first[FLOW_COLORS], *second[FLOW_COLORS];
    float gain[2], offset[2][FLOW_COLORS];
};

/* The lighting is judged where `flow`, which has the level's size, takes each pixel; NULL is no
 * motion. */
struct flow_level flow_level_of(const struct flow_frame *first, const struct flow_frame *second,
                                int index, const struct flow_field *flow);
