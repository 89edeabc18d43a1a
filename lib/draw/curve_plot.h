/* Named curves of fractions from 0 to 1, with a key beside them. */
#pragma once

#include "draw/canvas.h"

struct plotted_curve {
    const char *name;
    const struct spot *spots;
    size_t count;
};

struct curve_plot {
    int width, height;
    const char *x_name, *y_name;
    double least_x;
};

struct source *plot_curves(const struct plotted_curve *curves, int count,
                           const struct curve_plot *plot);
