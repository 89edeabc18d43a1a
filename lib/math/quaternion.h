/* Rotations as unit quaternions in doubles, stored x, y, z, w as in glTF. */
#pragma once

#include "math/vector3.h"

static inline double dot4(const double a[4], const double b[4])
{
    return dot3(a, b) + a[3] * b[3];
}

/* Returns the former length, and leaves zeros as they are. */
static inline double quaternion_normalize(double q[4])
{
    double length = sqrt(dot4(q, q));
    for (int i = 0; i < 4 && length > 0; i++)
        q[i] /= length;
    return length;
}

static inline void quaternion_to_matrix(double out[3][3], const double q[4])
{
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        out[i][i] = 1 - 2 * (q[j] * q[j] + q[k] * q[k]);
        out[i][j] = 2 * (q[i] * q[j] - q[k] * q[3]);
        out[j][i] = 2 * (q[i] * q[j] + q[k] * q[3]);
    }
}

/* Each row of `products` is the quaternion times four times one of its own parts. The row of the
 * largest part loses least to rounding. */
static inline void quaternion_from_matrix(double q[4], const double m[3][3])
{
    double products[4][4], trace = m[0][0] + m[1][1] + m[2][2];
    int best = 3;
    products[3][3] = 1 + trace;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        products[i][i] = 1 + 2 * m[i][i] - trace;
        products[i][j] = products[j][i] = m[i][j] + m[j][i];
        products[i][3] = products[3][i] = m[k][j] - m[j][k];
        best = products[i][i] > products[best][best] ? i : best;
    }
    for (int i = 0; i < 4; i++)
        q[i] = products[best][i];
    quaternion_normalize(q);
}

/* From a at 0 to b at 1, at a steady rate and the short way round. `out` may be an input. */
static inline void quaternion_slerp(double out[4], const double a[4], const double b[4], double t)
{
    double cosine = dot4(a, b), angle = acos(fmin(fabs(cosine), 1));
    double of_a = angle > 1e-6 ? sin((1 - t) * angle) : 1 - t;
    double of_b = (angle > 1e-6 ? sin(t * angle) : t) * (cosine < 0 ? -1 : 1);
    for (int i = 0; i < 4; i++)
        out[i] = of_a * a[i] + of_b * b[i];
    quaternion_normalize(out);
}
