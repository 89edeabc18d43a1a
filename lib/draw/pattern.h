/* Noise and test patterns, as levels that run from one colour to another. */
#pragma once

#include "image/source.h"
#include "math/perlin.h"

enum pattern_shape {
    PATTERN_PERLIN,
    PATTERN_ZONE_PLATE,
    PATTERN_CHECKER,
    PATTERN_RAMP,
    PATTERN_RADIAL,
    PATTERN_MACH,
    PATTERN_STEPS
};

struct pattern {
    enum pattern_shape shape;
    double cell;  /* pixels, for noise and the checker */
    double angle; /* degrees, along which the ramp, mach and steps rise */
    int steps;
    struct fractal fractal;
    double z, z_step; /* pixels: where this frame cuts the noise, and how far off the next is */
    double dark[4], light[4]; /* levels and alpha */
};

/* Grey unless the colours need more. */
struct source *draw_pattern(const struct pattern *pattern, int width, int height, int depth);
