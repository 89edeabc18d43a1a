/* The rows of a table as marks on the frames that they name. */
#pragma once

#include "draw/canvas.h"
#include "geometry/rect.h"
#include "stream/row_index.h"

enum mark_form {
    MARKS_AUTO, /* by the columns that the table has */
    MARKS_POINTS,
    MARKS_BOXES,
    MARKS_CIRCLES,
    MARKS_ELLIPSES,
    MARKS_ARROWS,
    MARKS_LINES
};
extern const char *const mark_form_names[];

struct mark_style {
    struct pen pen;
    bool picks_color; /* by label, instead of the pen's */
    bool rimmed;
    int text_size;
};

struct table_marks;

/* Reads the whole table. `captions` is column names between commas, "none", or NULL for the
 * label and score. */
struct table_marks *table_marks_read(const char *path, enum mark_form form, const char *captions);

/* Which rows are for which frame. */
struct row_index *table_marks_index(struct table_marks *marks);

void table_marks_draw(const struct table_marks *marks, struct canvas *canvas,
                      const struct image_info *picture, const struct row_group *rows,
                      const struct mark_style *style);

void table_marks_free(struct table_marks *marks);

/* Boxes in memory, as a table of them is drawn by default. The first comes out on top. */
void draw_scored_boxes(struct canvas *canvas, const struct image_info *picture,
                       const struct scored_rect *boxes, size_t count, char *const *labels);
