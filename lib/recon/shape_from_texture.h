/* Shape from texture: perspective stretches a texture's spectrum by the inverse transpose of the
 * way that it shrinks the texture. */
#pragma once

#include "geometry/camera.h"
#include "recon/texture_spectra.h"

struct texture_view {
    struct spectra patches;
    const struct spectrum *known; /* the texture seen from the front, or NULL */
    struct camera camera;
    const char *name;
};

/* Depths are in pixels of the known texture, or else about 1. */
struct texture_plane {
    double x, y;      /* where it is measured: the optical axis, or a patch's centre */
    double normal[3]; /* in camera axes, facing the camera */
    double depth;
    double score; /* the mean correlation of the spectra that it says are alike */
};

/* Both stop with no answer if there is too little texture. */
struct texture_plane fit_texture_plane(const struct texture_view *view);

/* One for each patch, with a NaN score where there is none. Without a
 * known texture, the patch where it is coarsest is taken to face the camera. The caller frees it.
 */
struct texture_plane *fit_texture_patches(const struct texture_view *view);

/* The depth, and the normals in camera axes, of a grid of such planes, for the frame. */
void draw_texture_planes(struct image *depth, struct image *normals, const struct camera *camera,
                         const struct texture_plane *planes, int columns, int rows);

/* Slant is a normal's angle from the optical axis. Tilt is where it points in the picture, which
 * is where the surface recedes: anticlockwise from the right. Both are in degrees. */
void slant_and_tilt(const double normal[3], double *slant, double *tilt);
