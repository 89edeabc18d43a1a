/* A pinhole camera in OpenCV's convention: X projects to K(RX + t), and it looks along +z. */
#pragma once

#include "base/common.h"

struct camera {
    int width, height;
    double K[3][3], R[3][3], t[3];
    double dist[5];   /* k1 k2 p1 p2 k3 */
    const char *name; /* of its image, or NULL */
    long frame;       /* its place in a stream, or -1 */
};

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

bool camera_distorts(const struct camera *camera);

/* Why K or R cannot be what it claims, or NULL. */
const char *camera_fault(const struct camera *camera);
