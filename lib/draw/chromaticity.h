/* The CIE 1931 chromaticity diagram. */
#pragma once

#include "color/models.h"

struct chromaticity_diagram {
    int width, height;
    int gamut_count; /* triangles: dark, then light */
    struct primaries gamuts[2];
    struct source *colors;    /* XYZ floats to show, or NULL */
    const char *const *names; /* for the pixels of a one-row `colors`, which are then ringed */
};

struct source *draw_chromaticity(const struct chromaticity_diagram *diagram);
