#include "draw/curve_plot.h"

#include "draw/axes.h"
#include "draw/false_color.h"

#include <math.h>
#include <stdio.h>

/* A label's colour, darkened to show on white. */
static struct pen curve_pen(const struct axes *axes, int index)
{
    float color[4];
    label_color(index + 1, color);
    return plot_pen(axes, 0.8F * color[0], 0.8F * color[1], 0.8F * color[2]);
}

/* Points within a pixel of the last are passed over, since a curve may have millions. */
static void draw_curve(struct canvas *canvas, const struct axes *axes,
                       const struct plotted_curve *curve, struct pen pen)
{
    struct spot *spots = frame_alloc((curve->count + 1) * sizeof *spots);
    size_t count = 0;
    for (size_t i = 0; i < curve->count; i++) {
        struct spot spot = axes_spot(axes, curve->spots[i].x, curve->spots[i].y);
        if (!count || i + 1 == curve->count ||
            fabs(spot.x - spots[count - 1].x) + fabs(spot.y - spots[count - 1].y) >= 1)
            spots[count++] = spot;
    }
    pen.width *= 1.5F;
    canvas_polyline(canvas, spots, count, pen);
}

static void draw_key(struct canvas *canvas, const struct axes *axes,
                     const struct plotted_curve *curves, int count)
{
    double step = 1.4 * axes->text;
    int room = (int)((axes->bottom - axes->top) / step) + 1;
    for (int i = 0; i < MIN(count, room); i++) {
        struct spot at = { axes->right + 1.5 * axes->text, axes->top + i * step };
        char more[32];
        bool is_rest = i == room - 1 && count > room;
        snprintf(more, sizeof more, "and %d more", count - i);
        draw_plot_text(canvas, axes, at, (struct spot){ 0, 0.5 }, is_rest ? more : curves[i].name,
                       is_rest ? plot_pen(axes, 0, 0, 0) : curve_pen(axes, i));
    }
}

struct source *plot_curves(const struct plotted_curve *curves, int count,
                           const struct curve_plot *plot)
{
    struct axes axes = { .low = { plot->least_x, 0 }, .high = { 1, 1 } };
    axes_fit(&axes, plot->width, plot->height);
    int widest = 0;
    for (int i = 0; i < count; i++)
        widest = MAX(widest, text_measure(curves[i].name, axes.text).width);
    axes.right -= MIN(widest, (axes.right - axes.left) / 2);
    axes.top += 3 * axes.text / 2;
    axes.bottom -= axes.text;
    struct canvas *canvas = canvas_new();
    struct pen black = plot_pen(&axes, 0, 0, 0);
    draw_axes(canvas, &axes);
    draw_plot_text(canvas, &axes, (struct spot){ axes.left, axes.top - 0.7 * axes.text },
                   (struct spot){ 0.5, 1 }, plot->y_name, black);
    draw_plot_text(canvas, &axes,
                   (struct spot){ (axes.left + axes.right) / 2.0, axes.bottom + 1.8 * axes.text },
                   (struct spot){ 0.5, 0 }, plot->x_name, black);
    for (int i = count - 1; i >= 0; i--)
        draw_curve(canvas, &axes, &curves[i], curve_pen(&axes, i));
    draw_key(canvas, &axes, curves, count);
    struct image paper = plot_paper(plot->width, plot->height, "curves");
    return canvas_paint(canvas, source_of_image(&paper));
}
