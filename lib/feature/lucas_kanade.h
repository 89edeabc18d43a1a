/* Sliding a window of one plane over another until they agree, to a fraction of a pixel. */
#pragma once

#include "feature/padded_plane.h"

struct lk_window {
    int width, height;
    /* Weights by column and row. `across` is followed by room for a vector. */
    const float *across, *down;
    bool any_lighting; /* the planes may differ by a gain and an offset */
    float *work;
};

/* Weights fall off with `sigma`, which may be infinite. One thread uses a window at a time. */
struct lk_window lk_window_new(int width, int height, double sigma, bool any_lighting);
void lk_window_free(struct lk_window *window);

struct lk_move {
    float x, y;     /* the window's centre in the first plane */
    float dx, dy;   /* a guess, and then the answer */
    float likeness; /* the normalised correlation there */
};

/* Steps until one is under `tolerance`. False, with the guess kept, if the window has no hold in
 * some direction, leaves the plane or meets unknowns there. Its own unknowns are left out. */
typedef bool lk_align_fn(const struct lk_window *window, const struct padded_plane *from,
                         const struct padded_plane *to, struct lk_move *move, float tolerance);
ISA_DECLARE(lk_align_fn, lk_align);

/* The same from the best whole pixel. If the answer is not within a pixel, the guess is kept. */
bool lk_polish(const struct lk_window *window, const struct padded_plane *from,
               const struct padded_plane *to, struct lk_move *move);
