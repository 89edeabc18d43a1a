/* More on 3x3 matrices: rotations, and maps of the plane. Outputs must not overlap inputs. */
#pragma once

#include "math/vector3.h"

#include <string.h>

static inline void identity3x3(double out[3][3])
{
    memcpy(out, (double[3][3]){ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, sizeof(double[3][3]));
}

static inline void transpose3x3(double out[3][3], const double m[3][3])
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            out[i][j] = m[j][i];
}

static inline void scale3x3(double m[3][3], double factor)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            m[i][j] *= factor;
}

static inline double norm3x3(const double m[3][3])
{
    return sqrt(dot3(m[0], m[0]) + dot3(m[1], m[1]) + dot3(m[2], m[2]));
}

static inline double determinant3x3(const double m[3][3])
{
    double cofactors[3];
    cross3(cofactors, m[1], m[2]);
    return dot3(m[0], cofactors);
}

static inline void apply3x3(double out[3], const double m[3][3], const double v[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = dot3(m[i], v);
}

/* a b c. Here `out` may be an input. */
static inline void chain3x3(double out[3][3], const double a[3][3], const double b[3][3],
                            const double c[3][3])
{
    double ab[3][3], abc[3][3];
    multiply3x3(ab, a, b);
    multiply3x3(abc, ab, c);
    memcpy(out, abc, sizeof abc);
}

/* The matrix that takes w to v x w. */
static inline void cross_matrix(double out[3][3], const double v[3])
{
    memcpy(out, (double[3][3]){ { 0, -v[2], v[1] }, { v[2], 0, -v[0] }, { -v[1], v[0], 0 } },
           sizeof(double[3][3]));
}

/* The turn about `axis` by its length in radians: Rodrigues' formula. */
static inline void rotation_about(double out[3][3], const double axis[3])
{
    double unit[3] = { axis[0], axis[1], axis[2] }, angle = normalize3(unit);
    double cosine = cos(angle), sine = sin(angle);
    cross_matrix(out, unit);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            out[i][j] = sine * out[i][j] + (1 - cosine) * unit[i] * unit[j] + (i == j) * cosine;
}

/* Turns by degrees about the fixed x axis, then y, then z. Quarter turns are exact. */
static inline void rotation_by_angles(double out[3][3], const double degrees[3])
{
    double turns[3][3][3];
    for (int axis = 0; axis < 3; axis++) {
        double about[3] = { 0 };
        about[axis] = fmod(degrees[axis], 360) * M_PI / 180;
        rotation_about(turns[axis], about);
        for (int k = 0; k < 9 && fmod(degrees[axis], 90) == 0; k++)
            turns[axis][k / 3][k % 3] = round(turns[axis][k / 3][k % 3]);
    }
    chain3x3(out, turns[2], turns[1], turns[0]);
}

/* The map that resizing by these factors makes: outer edges stay together. */
static inline void scaling_matrix(double matrix[3][3], double across, double down)
{
    memcpy(
        matrix,
        (double[3][3]){ { across, 0, (across - 1) / 2 }, { 0, down, (down - 1) / 2 }, { 0, 0, 1 } },
        sizeof(double[3][3]));
}
