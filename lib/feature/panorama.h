/* Where each photo lies in a panorama. */
#pragma once

#include "image/source.h"
#include "io/output.h"

enum projection { PROJECTION_AUTO, PROJECTION_PLANAR, PROJECTION_CYLINDRICAL };
extern const char *const projection_names[];

struct placement {
    char *name; /* of its file, or NULL */
    int width, height;
    bool used;
    /* From the photo's (x, y, 1) to a positive multiple of the plane's, or to a ray from the
     * cylinder's axis, which is y. */
    double matrix[3][3];
};

struct panorama {
    enum projection projection;
    int width, height;
    double radius, center[2]; /* of a cylinder, in pixels, and the pixel of the ray (0, 0, 1) */
    struct placement *photos;
    int count;
};

void panorama_free(struct panorama *panorama);

/* In pixels, with `right` and `bottom` just outside. */
struct extent {
    double left, top, right, bottom;
};

/* Infinite if the photo reaches a plane's horizon. */
struct extent photo_extent(const struct panorama *panorama, const struct placement *photo);
struct extent panorama_extent(const struct panorama *panorama);

/* Makes the panorama the whole pixels of this extent. */
void panorama_reframe(struct panorama *panorama, struct extent extent);

/* Sets the projection, the matrices and the size, for placements that have their names and sizes.
 * Photos outside the largest group that overlaps are left out with a warning. It ends the frame. */
void panorama_align(struct panorama *panorama, const struct image *photos, uint64_t seed);

/* One JSON object for each photo. What is read may have no sizes, which are then 0. */
void panorama_write(struct output *out, const struct panorama *panorama);
struct panorama panorama_read(const char *path);

struct blend_settings {
    bool stored, keep_exposure;
    const double *background; /* RGBA, or NULL: see image/background.h */
};

/* The photos must outlast the frame. */
struct source *panorama_render(const struct panorama *panorama, const struct image *photos,
                               const struct blend_settings *settings);
