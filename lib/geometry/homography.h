/* Projective maps of the plane, as 3x3 matrices that act on (x, y, 1). */
#pragma once

#include "base/common.h"

/* In place. Returns the divisor, whose sign tells the side of the horizon. */
double homography_apply(const double matrix[3][3], double point[2]);

/* Makes `matrix` do `next` afterwards. */
void homography_append(double matrix[3][3], const double next[3][3]);

bool homography_invertible(const double matrix[3][3]);
