/* Private to panoramas: exposure and seams, worked out on a coarse grid of cells. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

struct cell_box {
    int x, y, width, height;
};

/* One photo on the grid. Arrays cover its box and last for the frame. */
struct sketch {
    struct cell_box box;
    float (*colors)[4];    /* light and alpha */
    float (*controls)[4];  /* the result: a gain for each colour, then a weight */
    struct cell_box shown; /* the part of the box that the panorama needs */
};

static inline size_t cell_index(const struct cell_box *box, int x, int y)
{
    return (size_t)(y - box->y) * box->width + (x - box->x);
}

/* Whether the photo fills the cell. */
static inline bool sketch_covers(const struct sketch *sketch, size_t cell)
{
    return sketch->colors[cell][3] > 0.98F;
}

struct sketches {
    struct sketch *items;
    int count;
    struct cell_box grid; /* all sketches lie inside it */
    float white;          /* the level at which photos clip, or infinity */
};

/* One gain for each photo and colour, applied to `colors` and left in `controls`. */
void match_exposures(const struct sketches *sketches);

/* Sets the weights and `shown`, and varies the gains so that both sides of a seam look alike. */
void lay_seams(const struct sketches *sketches);

/* What the full-size stage knows. Its inputs are the photos' shown parts, as RGBA. */
struct blend {
    struct sketches sketches;
    int cell;           /* pixels a side */
    const float *light; /* for each sample, or NULL for floats */
    bool encodes;
    float background[4];
};
ISA_DECLARE(band_fn, blend_band);

/* The pixels that a sketch's shown cells stand for. */
static inline struct cell_box shown_pixels(const struct sketch *sketch, int cell, int width,
                                           int height)
{
    const struct cell_box *shown = &sketch->shown;
    int x = CLAMP(shown->x * cell, 0, width - 1), y = CLAMP(shown->y * cell, 0, height - 1);
    return (struct cell_box){ x, y, CLAMP((shown->x + shown->width) * cell, x + 1, width) - x,
                              CLAMP((shown->y + shown->height) * cell, y + 1, height) - y };
}
