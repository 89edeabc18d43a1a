/* Affine maps of space in doubles: the top three rows of a 4x4 matrix. */
#pragma once

#include "math/matrix3.h"

struct affine {
    double m[3][4];
};

static inline struct affine affine_identity(void)
{
    return (struct affine){ { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } } };
}

static inline struct affine affine_of(const double linear[3][3], const double shift[3])
{
    struct affine map;
    for (int i = 0; i < 3; i++) {
        memcpy(map.m[i], linear[i], sizeof linear[i]);
        map.m[i][3] = shift[i];
    }
    return map;
}

static inline void affine_linear(double out[3][3], const struct affine *map)
{
    for (int i = 0; i < 3; i++)
        memcpy(out[i], map->m[i], sizeof out[i]);
}

/* For these two, `out` may be the input. */
static inline void affine_vector(double out[3], const struct affine *map, const double v[3])
{
    const double x = dot3(map->m[0], v), y = dot3(map->m[1], v), z = dot3(map->m[2], v);
    out[0] = x;
    out[1] = y;
    out[2] = z;
}

static inline void affine_point(double out[3], const struct affine *map, const double p[3])
{
    affine_vector(out, map, p);
    for (int i = 0; i < 3; i++)
        out[i] += map->m[i][3];
}

/* `inner` and then `outer`. */
static inline struct affine affine_compose(const struct affine *outer, const struct affine *inner)
{
    struct affine map;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            map.m[i][j] = outer->m[i][0] * inner->m[0][j] + outer->m[i][1] * inner->m[1][j] +
                          outer->m[i][2] * inner->m[2][j] + (j == 3 ? outer->m[i][3] : 0);
    return map;
}

/* Negative where the map mirrors. */
static inline double affine_determinant(const struct affine *map)
{
    double cofactors[3];
    cross3(cofactors, map->m[1], map->m[2]);
    return dot3(map->m[0], cofactors);
}

/* Not finite if the determinant is 0. */
static inline struct affine affine_inverse(const struct affine *map)
{
    double linear[3][3], inverse[3][3], shift[3];
    affine_linear(linear, map);
    invert3x3(inverse, linear);
    apply3x3(shift, inverse, (double[]){ -map->m[0][3], -map->m[1][3], -map->m[2][3] });
    return affine_of(inverse, shift);
}

/* Takes normals along, but not their lengths. It exists even where the map flattens. */
static inline void affine_normal_matrix(double out[3][3], const struct affine *map)
{
    for (int i = 0; i < 3; i++)
        cross3(out[i], map->m[(i + 1) % 3], map->m[(i + 2) % 3]);
    double norm = norm3x3(out);
    scale3x3(out, (affine_determinant(map) < 0 ? -1 : 1) * (norm > 0 ? sqrt(3) / norm : 1));
}
