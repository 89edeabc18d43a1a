/* A camera in OpenCV's convention: X projects to K(RX + t), and it looks along +z.
 * Vision tools see only pinholes; the fields from `parallel` on are for renderers. */
#pragma once

#include "base/common.h"

struct camera {
    int width, height;
    double K[3][3], R[3][3], t[3];
    double dist[5];   /* k1 k2 p1 p2 k3 */
    const char *name; /* of its image, or NULL */
    long frame;       /* its place in a stream, or -1 */
    /* Orthographic or oblique: (x, y, z) = RX + t lands on K (x + oblique[0] z, y + oblique[1] z,
     * 1), so K is in pixels for each unit of length. */
    bool parallel;
    double oblique[2];
    double aperture, focus; /* a thin lens's diameter, or 0, and the depth that is sharp */
    double shutter;         /* the share of a frame for which it is open, from the frame's time */
};

/* A cabinet view: depth runs up and to the right, at half its length. */
#define CABINET_OBLIQUE ((const double[2]){ 0.35355339059327373, -0.35355339059327373 })

/* At the origin, with a vertical field of view in degrees and a central principal point. */
struct camera camera_with_fov(int width, int height, double fov);

/* Turns the camera to look along `forward`. False if that is zero or parallel to `up`. */
bool camera_aim(struct camera *camera, const double forward[3], const double up[3]);

void camera_move_to(struct camera *camera, const double eye[3]);
void camera_position(const struct camera *camera, double eye[3]);

/* The same view on another number of pixels. */
void camera_resize(struct camera *camera, int width, int height);

/* KR, and its inverse, which takes (x, y, 1) to the step along that pixel's ray for depth 1. */
void camera_matrices(const struct camera *camera, double project[3][3], double unproject[3][3]);

/* Takes (X, 1) to (x w, y w, w, depth), for any projection. w is the depth, or 1 if parallel. */
void camera_projection(const struct camera *camera, double matrix[4][4]);

/* Pixel (x, y) sees origin (x, y, 1) + depth * step (x, y, 1), each a matrix times a vector, for
 * any projection. Undo lens distortion first. */
struct camera_rays {
    double origin[3][3], step[3][3];
};
struct camera_rays camera_rays(const struct camera *camera);

/* From a at 0 to b at 1: the eye moves straight and the view turns steadily. */
struct camera camera_between(const struct camera *a, const struct camera *b, double t);

bool camera_distorts(const struct camera *camera);

/* Why K or R cannot be what it claims, or NULL. */
const char *camera_fault(const struct camera *camera);
