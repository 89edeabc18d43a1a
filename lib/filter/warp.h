/* Warps: each output pixel is filtered from the place in the input that it shows. Where the map
 * shrinks, the filter widens along the shrinking direction, so that nothing aliases.
 *
 * sRGB pictures mix in linear light, colour is weighted by alpha, and unknown floats are skipped.
 * Labels and masks take the nearest pixel. */
#pragma once

#include "filter/kernels.h"
#include "geometry/camera.h"
#include "image/source.h"

struct warp_options {
    int width, height; /* of the result */
    enum filter filter;
    bool stored; /* mix an sRGB picture's stored values */

    /* With EDGE_ZERO the background surrounds the input. A picture's outline is anti-aliased
     * against it, so alpha tells how much of a pixel is covered; that of data is sharp. */
    enum edge edge;
    const double *background; /* RGBA, or NULL: see image/background.h */
};

/* `forward` takes the input's (x, y, 1) to the result's, at any scale or sign. It must be
 * invertible. Flow vectors move with their picture. */
struct source *warp_homography(struct source *in, const double forward[3][3],
                               const struct warp_options *options);

/* Removes the camera's lens distortion, keeping its K, and then applies `forward`. */
struct source *warp_undistorted(struct source *in, const struct camera *camera,
                                const double forward[3][3], const struct warp_options *options);

/* Pixel (x, y) shows the input at (x + u, y + v), so a pair's flow takes its second frame back
 * onto the first. The result has the flow's size; unknown flow gives the background. */
struct source *warp_by_flow(struct source *in, struct source *flow,
                            const struct warp_options *options);
