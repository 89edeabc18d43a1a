/* The small dense solvers and the five-point method, against what they must reproduce. */
#include "check.h"

#include "geometry/essential.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "math/polynomial.h"

static void check_svd(int rank)
{
    double a[3][3] = { 0 }, u[3][3], s[3], v[3][3], back[3][3], again[3][3];
    for (int r = 0; r < rank; r++) {
        double p[3] = { next_random(), -next_random(), next_random() - 0.5 };
        double q[3] = { next_random() - 0.5, next_random(), next_random() };
        for (int k = 0; k < 9; k++)
            a[k / 3][k % 3] += p[k / 3] * q[k % 3];
    }
    svd3x3(u, s, v, a);
    transpose3x3(back, v);
    chain3x3(again, u, (double[3][3]){ { s[0], 0, 0 }, { 0, s[1], 0 }, { 0, 0, s[2] } }, back);
    for (int k = 0; k < 9; k++)
        CHECK(fabs(again[k / 3][k % 3] - a[k / 3][k % 3]) < 1e-7, "SVD of rank %d", rank);
    CHECK(fabs(determinant3x3(u) - 1) + fabs(determinant3x3(v) - 1) < 1e-7, "not rotations");
}

static void check_many_roots(void)
{
    static const double truth[] = { -9000, -40, -1.01, -1, 0, 1e-3, 0.5, 3, 3.002, 700 };
    double c[MAX_POLYNOMIAL_DEGREE + 1] = { -1e-30 }, roots[MAX_POLYNOMIAL_DEGREE];
    for (int degree = 1; degree <= COUNT(truth); degree++) {
        for (int i = degree; i >= 0; i--)
            c[i] = (i ? c[i - 1] : 0) - truth[degree - 1] * c[i];
        CHECK(polynomial_roots(roots, c, degree) == degree, "all %d roots", degree);
        for (int i = 0; i < degree; i++)
            CHECK(fabs(roots[i] - truth[i]) <= 1e-9 * fabs(truth[i]) + 1e-15, "root %d of %d is %g",
                  i, degree, roots[i]);
    }
}

static void check_closed_forms(void)
{
    double roots[4], values[3], vectors[9], b[2] = { 8, 8 };
    CHECK(polynomial_roots(roots, (double[]){ -2, 0, -1, 0, 1 }, 4) == 2, "x^4 - x^2 - 2");
    CHECK(fabs(roots[0] + M_SQRT2) + fabs(roots[1] - M_SQRT2) < 1e-12, "its roots");
    check_many_roots();
    symmetric_eigen(values, vectors, (double[]){ 2, -1, 0, -1, 2, -1, 0, -1, 2 }, 3);
    CHECK(fabs(values[0] - 2 - M_SQRT2) + fabs(vectors[3] + vectors[5]) < 1e-12, "eigenvectors");
    CHECK(cholesky_solve((double[]){ 4, 2, 2, 3 }, b, 2), "positive definite");
    CHECK(fabs(b[0] - 1) + fabs(b[1] - 2) < 1e-12, "Cholesky's solution");
    CHECK(!cholesky_solve((double[]){ 1, 2, 2, 1 }, b, 2), "indefinite");
}

static bool recovers_pose(void)
{
    struct pose truth = { .t = { next_random() - 0.5, next_random() - 0.5, next_random() - 0.5 } };
    normalize3(truth.t);
    rotation_about(truth.R, (double[]){ 0.3 * next_random(), -0.3 * next_random(), next_random() });
    double a[5][3], b[5][3], solutions[MAX_ESSENTIAL_SOLUTIONS][3][3];
    for (int i = 0; i < 5; i++) {
        for (int k = 0; k < 3; k++)
            a[i][k] = 4 * next_random() + (k < 2 ? -2 : 3);
        apply3x3(b[i], truth.R, a[i]);
        for (int k = 0; k < 3; k++)
            b[i][k] += truth.t[k];
    }
    for (int i = essential_from_five(solutions, a, b); i-- > 0;) {
        struct pose poses[4];
        essential_poses(poses, solutions[i]);
        for (int k = 0; k < 4; k++)
            if (pose_sees(&poses[k], a[0], b[0], 0) && dot3(poses[k].t, truth.t) > 1 - 1e-8 &&
                dot3(poses[k].R[0], truth.R[0]) > 1 - 1e-8)
                return true;
    }
    return false;
}

int main(void)
{
    int recovered = 0;
    for (int i = 0; i < 200; i++) {
        check_svd(i % 4);
        recovered += recovers_pose();
    }
    CHECK(recovered >= 196, "only %d of 200 poses", recovered);
    check_closed_forms();
    return 0;
}
