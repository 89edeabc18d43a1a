/* Brightness held whole as floats, with a border, and pyramids of it. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum { PLANE_BORDER = 16, MAX_PYRAMID_LEVELS = 21 };

/* The border repeats the outermost pixels. A vector may be read from anywhere in it. */
struct padded_plane {
    int width, height;
    ptrdiff_t stride;
    float *origin; /* pixel (0, 0) */
    bool may_be_unknown;
};

static inline float *plane_row(const struct padded_plane *plane, int y)
{
    return plane->origin + y * plane->stride;
}

struct padded_plane padded_plane_alloc(int width, int height);
void padded_plane_free(struct padded_plane *plane);

/* Fills the border beside these rows, and above or below them if they are the first or last. */
void fill_plane_border(const struct padded_plane *plane, struct span rows);

/* As load_gray_run sees the picture. Keeps its rows for the rest of the frame. */
struct padded_plane padded_plane_load(struct source *picture);

/* Calls `run` for bands of the plane's rows on all threads, and pads them. */
void padded_plane_fill(const struct padded_plane *plane,
                       void (*run)(const struct padded_plane *plane, struct span rows,
                                   const void *context),
                       const void *context);

/* Pixel i of a level lies on pixel 2i of the one before, after a blur of sigma 1 that skips
 * unknowns. */
struct plane_pyramid {
    int count;
    struct padded_plane levels[MAX_PYRAMID_LEVELS];
};

/* Takes over `base`. It stops short of `most_levels` rather than make a side under `least_side`. */
struct plane_pyramid plane_pyramid_build(struct padded_plane base, int most_levels, int least_side);
void plane_pyramid_free(struct plane_pyramid *pyramid);

typedef void halve_fn(const struct padded_plane *half, struct span rows, const void *whole);
ISA_DECLARE(halve_fn, halve_plane_rows);
