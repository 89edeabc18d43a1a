/* Rings that point things out on a picture. */
#pragma once

#include "image/source.h"

#define MARK_RADIUS 3.5 /* times drawing_scale() */

struct mark {
    float x, y;
};

/* The picture in colour with an outlined ring about each mark, tagged as a drawing of `subject`. */
struct source *draw_marks(struct source *picture, const struct mark *marks, size_t count,
                          const char *subject);
