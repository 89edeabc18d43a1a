/* Lens distortion for renderers that draw only through a pinhole. They draw a view that covers all
 * that the lens sees, and each pixel is then taken from its place in that. */
#pragma once

#include "scene/truth.h"

/* All zeros at first. */
struct lens_view {
    struct camera camera; /* that it was made for */
    struct window cover;  /* the pinhole's picture, among the undistorted pixels */
    struct image flow;    /* from each pixel to its place there; unknown where it sees nothing */
};

/* Does nothing if the size and the lens are as before. False if the distortion is too strong for a
 * pinhole picture of at most `max_side`. */
bool lens_view_update(struct lens_view *view, const struct camera *camera, int max_side);
void lens_view_free(struct lens_view *view);

/* What the renderer is to draw instead. Each lasts until the frame ends. */
const struct shot *lens_view_shot(const struct lens_view *view, const struct shot *shot);
const struct film *lens_view_film(const struct lens_view *view, const struct film *film);

/* The true film's region, from the pinhole's picture. */
struct source *lens_view_picture(const struct lens_view *view, struct source *pinhole,
                                 const struct film *film);

/* Fills the map exactly, by a `find_hits` that obeys a map's `places`. */
void lens_view_hits(const struct lens_view *view, const struct shot *shot, struct hit_map *map,
                    void (*find_hits)(void *renderer, const struct shot *shot, struct hit_map *map),
                    void *renderer);
