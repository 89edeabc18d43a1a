/* Three-vectors and 3x3 matrices in doubles, which cglm lacks. Outputs must not overlap inputs. */
#pragma once

#include <math.h>

static inline double dot3(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void cross3(double out[3], const double a[3], const double b[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* Returns the former length, and leaves a zero vector as it is. */
static inline double normalize3(double v[3])
{
    double length = sqrt(dot3(v, v));
    for (int i = 0; i < 3 && length > 0; i++)
        v[i] /= length;
    return length;
}

static inline void multiply3x3(double out[3][3], const double a[3][3], const double b[3][3])
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            out[i][j] = a[i][0] * b[0][j] + a[i][1] * b[1][j] + a[i][2] * b[2][j];
}

/* Returns the determinant; the inverse is not finite if that is 0. */
static inline double invert3x3(double out[3][3], const double m[3][3])
{
    double cofactors[3][3];
    for (int i = 0; i < 3; i++)
        cross3(cofactors[i], m[(i + 1) % 3], m[(i + 2) % 3]);
    double determinant = dot3(m[0], cofactors[0]);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            out[i][j] = cofactors[j][i] / determinant;
    return determinant;
}
