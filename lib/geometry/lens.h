/* A camera's lens distortion: the radial and tangential model of Brown and Conrady. */
#pragma once

#include "geometry/camera.h"

/* Moves (x, y) on the plane z = 1 to where the lens shows it. A macro, so that it serves doubles
 * and vectors of floats; `k` is k1 k2 p1 p2 k3. */
#define LENS_DISTORT(x, y, k)                                                              \
    do {                                                                                   \
        __typeof__(x) square = (x) * (x) + (y) * (y);                                      \
        __typeof__(x) gain = 1 + square * ((k)[0] + square * ((k)[1] + square * (k)[4])) + \
                             2 * ((k)[2] * (y) + (k)[3] * (x));                            \
        (x) = (x)*gain + (k)[3] * square;                                                  \
        (y) = (y)*gain + (k)[2] * square;                                                  \
    } while (0)

/* Between a pixel's place for a perfect lens and its place in the photograph, in place.
 * lens_undistort gives NaN where there is no such place. */
void lens_distort(const struct camera *camera, double pixel[2]);
void lens_undistort(const struct camera *camera, double pixel[2]);

/* The x^2 + y^2 past which the polynomial turns back, and would show the picture again. */
double lens_valid_square(const struct camera *camera);
