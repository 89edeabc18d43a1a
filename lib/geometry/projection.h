/* 3x4 matrices P = K [R | t], which take (X, 1) to a pixel up to a factor. */
#pragma once

#include "geometry/camera.h"

void projection_of_camera(double P[3][4], const struct camera *camera);

/* Sets K, R and t, whatever P's factor and sign. False if P has no finite centre. */
bool camera_of_projection(struct camera *camera, const double P[3][4]);

/* Whether P's left 3x3 part has a negative determinant. */
bool projection_is_negated(const double P[3][4]);
