/* The brightness that detectors look at. */
#pragma once

#include "feature/gray_plane.h"
#include "image/source.h"

/* Luma times alpha, in levels, for pixels [from, to) of row y. Past the border it is mirrored;
 * the run must include every pixel that it mirrors, or else the whole row, and so at least one. */
void load_gray_run(float *out, const struct source *picture, int y, int from, int to);

/* The same for the whole picture, as one channel of floats. */
struct source *gray_levels(struct source *picture);

/* One channel of float data, of the picture's size. Labels are refused. */
struct image_info gray_info(const struct source *picture);

/* The brightness as such data, or the picture itself if it has one channel. */
struct source *one_channel(struct source *picture);

/* A view of an image of one float channel. */
static inline struct gray_plane gray_plane_of(const struct image *image)
{
    return (struct gray_plane){ (float *)image->pixels, image->info.width, image->info.height,
                                image->info.width };
}
