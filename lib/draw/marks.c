#include "draw/marks.h"

#include "draw/canvas.h"

struct source *draw_marks(struct source *picture, const struct mark *marks, size_t count,
                          const char *subject)
{
    struct canvas *canvas = canvas_new();
    struct pen pen = marking_pen(&picture->info);
    double radius = MARK_RADIUS * drawing_scale(&picture->info);
    for (size_t i = 0; i < count; i++) {
        struct spot center = { marks[i].x, marks[i].y };
        canvas_circle(canvas, center, radius, rim_pen(pen));
        canvas_circle(canvas, center, radius, pen);
    }
    return canvas_paint(canvas, drawing_ground(picture, subject));
}
