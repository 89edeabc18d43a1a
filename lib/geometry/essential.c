/* Nistér's method: E is x X + y Y + z Z + W over the null space of the five pairs, and ten cubic
 * constraints leave one polynomial of degree 10 in z. */
#include "geometry/essential.h"

#include "math/dense.h"
#include "math/matrix3.h"

enum { TERMS = 20, EQUATIONS = 10 };

/* The coefficient of x^i y^j z^k is at the octal index ijk, so products add indices. */
struct cubic {
    double at[0301];
};
static const int linear_terms[] = { 0100, 010, 01, 0 };
static const int quadratic_terms[] = { 0200, 0110, 0101, 020, 011, 02, 0100, 010, 01, 0 };
/* The first ten are eliminated; the last six of those come in pairs that differ by a factor z. */
static const int cubic_terms[TERMS] = { 0300, 030,  0210, 0120, 0201, 0200, 021, 020, 0111, 0110,
                                        0100, 0101, 0102, 010,  011,  012,  0,   01,  02,   03 };

static void add_linear_product(struct cubic *sum, double factor, const double a[4],
                               const double b[4])
{
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            sum->at[linear_terms[i] + linear_terms[j]] += factor * a[i] * b[j];
}

static void add_quadratic_product(struct cubic *sum, const struct cubic *a, const double b[4])
{
    for (int i = 0; i < COUNT(quadratic_terms); i++)
        for (int j = 0; j < 4; j++)
            sum->at[quadratic_terms[i] + linear_terms[j]] += a->at[quadratic_terms[i]] * b[j];
}

static void put_equation(double row[TERMS], const struct cubic *equation)
{
    for (int k = 0; k < TERMS; k++)
        row[k] = equation->at[cubic_terms[k]];
}

/* det E = 0, and (E E' - trace(E E') / 2) E = 0. */
static void constrain(double rows[EQUATIONS][TERMS], const double e[3][3][4])
{
    struct cubic determinant = { 0 };
    for (int i = 0; i < 3; i++) {
        struct cubic minor = { 0 }, gram[3] = { 0 };
        add_linear_product(&minor, 1, e[1][(i + 1) % 3], e[2][(i + 2) % 3]);
        add_linear_product(&minor, -1, e[1][(i + 2) % 3], e[2][(i + 1) % 3]);
        add_quadratic_product(&determinant, &minor, e[0][i]);
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++) {
                add_linear_product(&gram[j], 1, e[i][k], e[j][k]);
                add_linear_product(&gram[i], -0.5, e[j][k], e[j][k]);
            }
        for (int j = 0; j < 3; j++) {
            struct cubic entry = { 0 };
            for (int k = 0; k < 3; k++)
                add_quadratic_product(&entry, &gram[k], e[k][j]);
            put_equation(rows[3 * i + j], &entry);
        }
    }
    put_equation(rows[9], &determinant);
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
        for (int i = 0; i < 5; i++)
            for (int j = 0; j < 5; j++)
                for (int k = 0; k < 5; k++)
                    determinant[i + j + k] +=
                        h[0][c][k] * (h[1][p][i] * h[2][q][j] - h[1][q][i] * h[2][p][j]);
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

void essential_poses(struct pose poses[4], const double e[3][3])
{
    double u[3][3], s[3], v[3][3], back[3][3];
    svd3x3(u, s, v, e);
    transpose3x3(back, v);
    for (int i = 0; i < 4; i++) {
        double way = i < 2 ? 1 : -1;
        chain3x3(poses[i].R, u, (double[3][3]){ { 0, -way, 0 }, { way, 0, 0 }, { 0, 0, 1 } }, back);
        for (int k = 0; k < 3; k++)
            poses[i].t[k] = i % 2 ? -u[k][2] : u[k][2];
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
