/* A list of shapes, painted in order over a picture on the strip driver.
 *
 *   struct canvas *canvas = canvas_new();
 *   canvas_line(canvas, a, b, (struct pen){ .color = { 1, 0, 0, 1 }, .width = 2 });
 *   sink_image(sink, canvas_paint(canvas, drawing_ground(picture, "matches")));
 *
 * (0, 0) is the centre of the top-left pixel, and angles are degrees anticlockwise. Shapes are
 * clipped to the picture, and one with an unknown coordinate is left out. */
#pragma once

#include "image/source.h"

struct canvas;

struct spot {
    double x, y;
};

struct pen {
    float color[4]; /* levels, then opacity */
    float width;    /* of lines and outlines, in pixels */
    bool fill;      /* closed shapes are filled instead of outlined */
    bool aliased;   /* whole pixels only: Bresenham's, for lines and circles up to 1 wide */
};

/* Lasts until frame_end(). Add shapes from the main thread, before canvas_paint. */
struct canvas *canvas_new(void);

/* Ends and joints are round. */
void canvas_line(struct canvas *canvas, struct spot from, struct spot to, struct pen pen);
void canvas_polyline(struct canvas *canvas, const struct spot *spots, size_t count, struct pen pen);
void canvas_arrow(struct canvas *canvas, struct spot from, struct spot to, struct pen pen);

void canvas_circle(struct canvas *canvas, struct spot center, double radius, struct pen pen);
/* `major` and `minor` are semi-axes, and `angle` is the major one's. */
void canvas_ellipse(struct canvas *canvas, struct spot center, double major, double minor,
                    double angle, struct pen pen);

/* A box names its first pixel and counts pixels. Its outline lies inside it. */
void canvas_box(struct canvas *canvas, struct spot first, double width, double height,
                struct pen pen);

/* Filled by the even-odd rule. Aliased, a pixel whose centre is on an edge belongs to the polygon
 * on its right or below it, so neighbours neither overlap nor leave gaps. */
void canvas_polygon(struct canvas *canvas, const struct spot *spots, size_t count, struct pen pen);

/* Paints through width x height bytes of coverage, which must last for the frame. */
void canvas_stencil(struct canvas *canvas, struct spot first, int width, int height,
                    const uint8_t *coverage, struct pen pen);

/* The picture with the shapes on it, in its own depth and channels: grey takes a colour's luma.
 * Stored values are blended. Masks, label maps and bitmaps take every shape aliased. */
struct source *canvas_paint(struct canvas *canvas, struct source *picture);

/* The picture in colour, tagged as a drawing of `subject`. Refuses a label map. */
struct source *drawing_ground(struct source *picture, const char *subject);

/* What to multiply sizes by, so that marks stay visible when a large picture is seen whole. */
float drawing_scale(const struct image_info *info);

/* A bright pen for pointing things out on this picture. */
struct pen marking_pen(const struct image_info *info);

/* A wider, dark pen. A shape drawn with this and then with `pen` shows on any ground. */
struct pen rim_pen(struct pen pen);

/* Text. Only a program that calls these links FreeType. */

struct text_size {
    int width, height;
};

/* UTF-8, with `size` pixels to the em. `first` is the top-left pixel of the text's box, and a
 * newline starts a further line. */
void canvas_text(struct canvas *canvas, struct spot first, const char *text, int size,
                 struct pen pen);
struct text_size text_measure(const char *text, int size);

/* Black or white, whichever reads better on the pen's colour. */
struct pen contrasting_pen(struct pen pen);

/* Such text on a box of the pen's colour, and the size of that box. */
void canvas_caption(struct canvas *canvas, struct spot first, const char *text, int size,
                    struct pen pen);
struct text_size caption_measure(const char *text, int size);

/* A font file to use instead of $LIGHTPIPE_FONT or DejaVu Sans. Call it before any text. */
void text_use_font(const char *path);

enum { MAX_TEXT_SIZE = 2000 };
