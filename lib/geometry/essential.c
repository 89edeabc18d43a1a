/* Nistér's method: E is x X + y Y + z Z + W over the null space of the five pairs, and ten cubic
 * constraints leave one polynomial of degree 10 in z. */
#include "geometry/essential.h"

#include "math/dense.h"
#include "math/matrix3.h"
#include "math/polynomial.h"

enum { TERMS = 20, QUADRATIC_TERMS = 10, EQUATIONS = 10 };

/* The first ten terms are eliminated; the last six of those come in pairs that differ by a factor
 * z: xxx yyy xxy xyy xxz xx yyz yy xyz xy, x xz xzz y yz yzz 1 z zz zzz. Linear terms are x y z 1,
 * and quadratic ones xx xy xz x yy yz y zz z 1. */
static const int quadratic_of[4][4] = {
    { 0, 1, 2, 3 }, { 1, 4, 5, 6 }, { 2, 5, 7, 8 }, { 3, 6, 8, 9 }
};
static const int cubic_of[QUADRATIC_TERMS][4] = {
    { 0, 2, 4, 5 },   { 2, 3, 8, 9 },   { 4, 8, 12, 11 },   { 5, 9, 11, 10 },   { 3, 1, 6, 7 },
    { 8, 6, 15, 14 }, { 9, 7, 14, 13 }, { 12, 15, 19, 18 }, { 11, 14, 18, 17 }, { 10, 13, 17, 16 }
};

static void add_linear_product(double *restrict sum, double factor, const double a[4],
                               const double b[4])
{
    UNROLLED_FOR (int i = 0; i < 16; i++)
        sum[quadratic_of[i / 4][i % 4]] += factor * a[i / 4] * b[i % 4];
}

static void add_quadratic_product(double *restrict sum, const double a[QUADRATIC_TERMS],
                                  const double b[4])
{
    UNROLLED_FOR (int i = 0; i < QUADRATIC_TERMS; i++)
        UNROLLED_FOR (int j = 0; j < 4; j++)
            sum[cubic_of[i][j]] += a[i] * b[j];
}

/* det E = 0, and (E E' - trace(E E') / 2) E = 0. */
static void constrain(double rows[EQUATIONS][TERMS], const double e[3][3][4])
{
    double gram[3][3][QUADRATIC_TERMS] = { 0 }; /* its lower triangle */
    memset(rows, 0, EQUATIONS * sizeof *rows);
    for (int i = 0; i < 3; i++) {
        double minor[QUADRATIC_TERMS] = { 0 };
        add_linear_product(minor, 1, e[1][(i + 1) % 3], e[2][(i + 2) % 3]);
        add_linear_product(minor, -1, e[1][(i + 2) % 3], e[2][(i + 1) % 3]);
        add_quadratic_product(rows[9], minor, e[0][i]);
        for (int j = 0; j <= i; j++)
            for (int k = 0; k < 3; k++)
                add_linear_product(gram[i][j], 1, e[i][k], e[j][k]);
    }
    for (int term = 0; term < QUADRATIC_TERMS; term++) {
        double trace = gram[0][0][term] + gram[1][1][term] + gram[2][2][term];
        for (int i = 0; i < 3; i++)
            gram[i][i][term] -= trace / 2;
    }
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            add_quadratic_product(rows[i], gram[MAX(i / 3, k)][MIN(i / 3, k)], e[k][i % 3]);
}

/* Three equations in (x, y, 1) whose coefficients are polynomials in z, of degree 4 at most. */
static void hide_z(double hidden[3][3][5], const double rows[EQUATIONS][TERMS])
{
    memset(hidden, 0, sizeof(double[3][3][5]));
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < TERMS - EQUATIONS; k++) {
            int column = MIN(k / 3, 2), power = k - 3 * column;
            hidden[i][column][power] += rows[4 + 2 * i][EQUATIONS + k];
            hidden[i][column][power + 1] -= rows[5 + 2 * i][EQUATIONS + k];
        }
}

static int singular_places(double *roots, const double h[3][3][5])
{
    double determinant[13] = { 0 };
    for (int c = 0; c < 3; c++) {
        int p = (c + 1) % 3, q = (c + 2) % 3;
        double minor[9] = { 0 };
        for (int i = 0; i < 5; i++)
            for (int j = 0; j < 5; j++)
                minor[i + j] += h[1][p][i] * h[2][q][j] - h[1][q][i] * h[2][p][j];
        for (int i = 0; i < 9; i++)
            for (int k = 0; k < 5; k++)
                determinant[i + k] += minor[i] * h[0][c][k];
    }
    return polynomial_roots(roots, determinant, 10);
}

/* (x, y, 1) up to scale: the longest cross product of two of the equations. */
static void solve_at(double xy[3], const double hidden[3][3][5], double z)
{
    double m[3][3] = { 0 }, normal[3];
    for (int i = 0; i < 9; i++)
        for (int power = 4; power >= 0; power--)
            m[i / 3][i % 3] = m[i / 3][i % 3] * z + hidden[i / 3][i % 3][power];
    cross3(xy, m[0], m[1]);
    for (int i = 0; i < 2; i++) {
        cross3(normal, m[i], m[2]);
        if (dot3(normal, normal) > dot3(xy, xy))
            memcpy(xy, normal, sizeof normal);
    }
}

int essential_from_five(double solutions[MAX_ESSENTIAL_SOLUTIONS][3][3], const double a[5][3],
                        const double b[5][3])
{
    /* A fixed turn of the basis, lest a plain motion's answer have no part along W. */
    static const double mixing[4][4] = { { 0.1, 0.3, 0.5, 0.8 },
                                         { -0.3, 0.1, -0.8, 0.5 },
                                         { -0.5, 0.8, 0.1, -0.3 },
                                         { -0.8, -0.5, 0.3, 0.1 } };
    double pairs[5][9], basis[4][9], e[3][3][4] = { 0 }, rows[EQUATIONS][TERMS];
    for (int i = 0; i < 5; i++)
        for (int k = 0; k < 9; k++)
            pairs[i][k] = b[i][k / 3] * a[i][k % 3];
    if (!null_space((double *)basis, (double *)pairs, 5, 9))
        return 0;
    for (int k = 0; k < 9; k++)
        for (int i = 0; i < 16; i++)
            e[k / 3][k % 3][i / 4] += mixing[i / 4][i % 4] * basis[i % 4][k];
    constrain(rows, e);
    if (!reduce_rows((double *)rows, EQUATIONS, TERMS))
        return 0;
    double hidden[3][3][5], roots[MAX_ESSENTIAL_SOLUTIONS], xy[3];
    hide_z(hidden, rows);
    int count = singular_places(roots, hidden);
    for (int r = 0; r < count; r++) {
        solve_at(xy, hidden, roots[r]);
        for (int k = 0; k < 9; k++) {
            const double *parts = e[k / 3][k % 3];
            solutions[r][k / 3][k % 3] =
                xy[0] * parts[0] + xy[1] * parts[1] + xy[2] * (roots[r] * parts[2] + parts[3]);
        }
    }
    return count;
}

/* For E = [t]x R and a unit t, E's cofactors are t t' R, and [t]x E is (t t' - 1) R. */
void essential_poses(struct pose poses[4], const double e[3][3])
{
    double cofactors[3][3], columns[3][3], cross[3][3], turned[3][3], *t = columns[0];
    double size = norm3x3(e) * M_SQRT1_2;
    for (int i = 0; i < 3; i++)
        cross3(cofactors[i], e[(i + 1) % 3], e[(i + 2) % 3]);
    transpose3x3(columns, cofactors);
    for (int i = 1; i < 3; i++)
        t = dot3(columns[i], columns[i]) > dot3(t, t) ? columns[i] : t;
    normalize3(t);
    cross_matrix(cross, t);
    multiply3x3(turned, cross, e);
    for (int i = 0; i < 4; i += 2) {
        double(*r)[3] = poses[i].R;
        for (int k = 0; k < 6; k++)
            r[k / 3][k % 3] = cofactors[k / 3][k % 3] + (i - 1) * size * turned[k / 3][k % 3];
        normalize3(r[0]);
        cross3(r[2], r[0], r[1]);
        normalize3(r[2]);
        cross3(r[1], r[2], r[0]);
        memcpy(poses[i + 1].R, r, sizeof poses->R);
        for (int k = 0; k < 3; k++)
            poses[i + 1].t[k] = -(poses[i].t[k] = t[k]);
    }
}

void essential_of_pose(double e[3][3], const struct pose *pose)
{
    double cross[3][3];
    cross_matrix(cross, pose->t);
    multiply3x3(e, cross, pose->R);
}

/* Crossing  depth_b b = depth_a R a + t  with either ray gives the sign of the other's depth. */
bool pose_sees(const struct pose *pose, const double a[3], const double b[3], double slack)
{
    double turned[3], normal[3], by_a[3], by_b[3];
    apply3x3(turned, pose->R, a);
    cross3(normal, turned, b);
    cross3(by_a, turned, pose->t);
    cross3(by_b, b, pose->t);
    if (dot3(by_a, normal) > 0 && dot3(by_b, normal) > 0)
        return true;
    return dot3(turned, b) > 0 && dot3(normal, normal) < slack * slack * dot3(a, a) * dot3(b, b);
}
