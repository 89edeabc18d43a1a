#include "draw/axes.h"

#include <math.h>
#include <stdio.h>

void axes_fit(struct axes *axes, int width, int height)
{
    axes->text = CLAMP(MIN(width, height) / 40, 10, 100);
    axes->left = 5 * axes->text;
    axes->top = axes->text;
    axes->right = width - 2 * axes->text;
    axes->bottom = height - 5 * axes->text / 2;
}

struct spot axes_spot(const struct axes *axes, double x, double y)
{
    double across = (x - axes->low.x) / (axes->high.x - axes->low.x);
    double up = (y - axes->low.y) / (axes->high.y - axes->low.y);
    return (struct spot){ axes->left + across * (axes->right - axes->left),
                          axes->bottom + up * (axes->top - axes->bottom) };
}

struct pen plot_pen(const struct axes *axes, float red, float green, float blue)
{
    return (struct pen){ .color = { red, green, blue, 1 }, .width = (float)axes->text / 10 };
}

void draw_plot_text(struct canvas *canvas, const struct axes *axes, struct spot at,
                    struct spot anchor, const char *text, struct pen pen)
{
    struct text_size size = text_measure(text, axes->text);
    struct spot first = { round(at.x - anchor.x * size.width),
                          round(at.y - anchor.y * size.height) };
    canvas_text(canvas, first, text, axes->text, pen);
}

double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_tick(struct canvas *canvas, const struct axes *axes, bool along_x, double place,
                      double number)
{
    struct spot at = axes_spot(axes, along_x ? place : axes->low.x, along_x ? axes->low.y : place);
    at = (struct spot){ round(at.x), round(at.y) };
    struct spot end = { along_x ? at.x : axes->right, along_x ? axes->top : at.y };
    canvas_line(canvas, at, end, (struct pen){ .color = { 0, 0, 0, 0.12F }, .width = 1 });
    char text[32];
    snprintf(text, sizeof text, along_x ? "%.8g" : "%g", number + 0.0);
    *(along_x ? &at.y : &at.x) += (along_x ? 0.4 : -0.5) * axes->text;
    draw_plot_text(canvas, axes, at, along_x ? (struct spot){ 0.5, 0 } : (struct spot){ 1, 0.5 },
                   text, plot_pen(axes, 0, 0, 0));
}

static void draw_ticks(struct canvas *canvas, const struct axes *axes, bool along_x)
{
    double low = along_x ? axes->low.x : axes->low.y, high = along_x ? axes->high.x : axes->high.y;
    double room = along_x ? (axes->right - axes->left) / 4.0 : (axes->bottom - axes->top) / 3.0;
    bool powers = !along_x && axes->logarithmic;
    double step = round_step((high - low) / CLAMP(room / axes->text, 1, 10)),
           first = ceil(low / step);
    step = powers ? MAX(step, 1) : step;
    for (int i = 0; i <= 10; i++) {
        double number = powers ? pow(10, i * step) : (first + i) * step;
        double place = powers ? log10(1 + number) : number;
        if (place <= high + 1e-6 * step)
            draw_tick(canvas, axes, along_x, place, number);
    }
}

void draw_axes(struct canvas *canvas, const struct axes *axes)
{
    draw_ticks(canvas, axes, true);
    draw_ticks(canvas, axes, false);
    struct spot corner[] = { { axes->left, axes->top },
                             { axes->left, axes->bottom },
                             { axes->right, axes->bottom } };
    canvas_polyline(canvas, corner, COUNT(corner),
                    (struct pen){ .color = { 0, 0, 0, 1 }, .width = 1 });
}

struct image plot_paper(int width, int height, const char *subject)
{
    struct image_info info = picture_info(width, height, 3, UINT8_MAX);
    info.kind = KIND_DRAWING;
    snprintf(info.subject, sizeof info.subject, "%s", subject);
    struct image paper = frame_image(&info);
    memset(paper.pixels, UINT8_MAX, row_bytes(&info) * height);
    return paper;
}
