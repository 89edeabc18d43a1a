/* Private to lib/draw: the display list that canvas.c builds and paint.simd.c paints. */
#pragma once

#include "base/isa.h"
#include "draw/canvas.h"

#include <math.h>

struct segment {
    struct spot from, to;
};

enum shape_type {
    SHAPE_LINES,  /* segments, whose ends move to pixel centres for Bresenham's rule */
    SHAPE_CURVE,  /* segments, whose ends stay */
    SHAPE_REGION, /* what the segments enclose */
    SHAPE_CIRCLE,
    SHAPE_STENCIL
};

struct shape {
    enum shape_type type;
    struct pen pen;
    union {
        struct {
            size_t first, count;
        } segments;
        struct {
            struct spot center;
            double radius;
        } circle;
        struct {
            int x, y, width;
            const uint8_t *coverage;
        } stencil;
    };
};

struct canvas {
    LIST(struct shape) shapes;
    LIST(struct span) rows; /* that each shape may touch; apart, since every band scans them */
    LIST(struct segment) segments;
    size_t most_segments; /* in one shape */
};

/* A whole number as an int in [low, high]. NaN gives low. */
static inline int held_to(double whole, int low, int high)
{
    return whole > low ? (whole < high ? (int)whole : high) : low;
}

/* A colour in the channels of a grey or RGB image, followed by its alpha. */
void levels_of_color(float levels[4], const float color[4], const struct image_info *info);

/* Its state is the canvas. */
ISA_DECLARE(band_fn, paint_band);
