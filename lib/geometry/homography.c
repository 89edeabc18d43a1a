#include "geometry/homography.h"

#include "math/vector3.h"

#include <string.h>

double homography_apply(const double matrix[3][3], double point[2])
{
    double from[3] = { point[0], point[1], 1 }, divisor = dot3(matrix[2], from);
    point[0] = dot3(matrix[0], from) / divisor;
    point[1] = dot3(matrix[1], from) / divisor;
    return divisor;
}

void homography_append(double matrix[3][3], const double next[3][3])
{
    double product[3][3];
    multiply3x3(product, next, matrix);
    memcpy(matrix, product, sizeof product);
}

/* The determinant is held against its own terms, which makes the test free of units. */
bool homography_invertible(const double matrix[3][3])
{
    double inverse[3][3], terms = 0, determinant = invert3x3(inverse, matrix);
    for (int i = 0; i < 3; i++)
        terms += fabs(matrix[0][i]) * (fabs(matrix[1][(i + 1) % 3] * matrix[2][(i + 2) % 3]) +
                                       fabs(matrix[1][(i + 2) % 3] * matrix[2][(i + 1) % 3]));
    return isnormal(determinant) && fabs(determinant) > 1e-12 * terms;
}
