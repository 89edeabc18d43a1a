/* Shapes as people type them, and tables, to be drawn on each frame of a stream. */
#pragma once

#include "stream/image_stream.h"

#include <math.h>

enum figure_type {
    FIGURE_POINT,
    FIGURE_LINE,
    FIGURE_ARROW,
    FIGURE_BOX,
    FIGURE_CIRCLE,
    FIGURE_ELLIPSE,
    FIGURE_POLYGON,
    FIGURE_TEXT,
    FIGURE_TABLE
};

/* What is NaN, -1 or NULL is not set, and is chosen to suit the picture or the table. */
struct figure_settings {
    double color[4], width;
    int text_size, fill, aliased;
    int form; /* an enum mark_form */
    const char *captions;
};

#define UNSET_FIGURE_SETTINGS                                                                      \
    {                                                                                              \
        .color = { NAN, NAN, NAN, NAN }, .width = NAN, .text_size = -1, .fill = -1, .aliased = -1, \
        .form = -1                                                                                 \
    }

struct sketch {
    LIST(struct figure) figures;
};

/* `text` is the value of the figure's option; a mistake in it is bad usage. */
void sketch_add(struct sketch *sketch, enum figure_type type, const char *text,
                const struct figure_settings *settings);

/* After the last figure. Settings that changed since then apply to all figures, unless that would
 * be ambiguous. Refuses settings that nothing uses, and reads the tables. */
void sketch_prepare(struct sketch *sketch, const struct figure_settings *settings);

/* How many of its tables come from there. */
int sketch_standard_inputs(const struct sketch *sketch);

/* Whether it has text, or a table, which may have captions. */
bool sketch_may_write(const struct sketch *sketch);

/* `stream` says which frame the picture is; with NULL, it is the only one and has no name.
 * Grey becomes RGB if any figure has colour. */
struct source *sketch_paint(const struct sketch *sketch, struct source *picture,
                            const struct image_stream *stream);

/* After the last frame: complains of tables that did not fit the frames, and frees all. */
void sketch_finish(struct sketch *sketch);
