/* The frame of a plot: a grid, numbered axes, and where values lie in the picture. */
#pragma once

#include "draw/canvas.h"

enum { MIN_PLOT_SIDE = 100, MAX_PLOT_SIDE = 8192 };

struct axes {
    struct spot low, high;              /* the values at the bottom left and top right */
    bool logarithmic;                   /* y is the logarithm of 1 + what it is numbered with */
    int left, top, right, bottom, text; /* pixels; see axes_fit */
};

/* Leaves room for numbers in a picture of this size. */
void axes_fit(struct axes *axes, int width, int height);

struct spot axes_spot(const struct axes *axes, double x, double y);

void draw_axes(struct canvas *canvas, const struct axes *axes);

/* A step between ticks: the first of 1, 2 and 5 times a power of ten from `least` on. */
double round_step(double least);

/* `anchor` is the part of the text's box that lies at `at`: (0.5, 0.5) centres it. */
void draw_plot_text(struct canvas *canvas, const struct axes *axes, struct spot at,
                    struct spot anchor, const char *text, struct pen pen);

struct pen plot_pen(const struct axes *axes, float red, float green, float blue);

/* A white picture, tagged as a drawing of `subject`, that lasts for the frame. */
struct image plot_paper(int width, int height, const char *subject);
