/* Histograms drawn over one another. */
#pragma once

#include "image/statistics.h"

struct histogram_plot {
    int width, height;
    double unit;      /* the sample that is numbered 1 */
    bool logarithmic; /* counts */
    bool rgb;         /* the first three are red, green and blue */
    double peak;      /* the count at the top; if 0, it is set to fit */
};

/* The histograms have the same bins. */
struct source *plot_histograms(const struct histogram *histograms, int count,
                               struct histogram_plot *plot);
