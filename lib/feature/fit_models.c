#include "feature/fit_models.h"

#include "math/dense.h"
#include "math/matrix3.h"
#include "math/polynomial.h"

const char *const model_names[] = { "homography",  "translation", "similarity", "affine",
                                    "fundamental", "essential",   NULL };

int model_sample_size(enum model_kind kind)
{
    return (int[]){ 4, 1, 2, 3, 7, 5 }[kind];
}

int model_parameter_count(enum model_kind kind)
{
    return (int[]){ 9, 2, 4, 6, 7, 6 }[kind];
}

static int solve_similarity(double m[3][3], const struct point_pair *p)
{
    double x = p[1].x1 - p[0].x1, y = p[1].y1 - p[0].y1, square = x * x + y * y;
    double u = p[1].x2 - p[0].x2, v = p[1].y2 - p[0].y2;
    if (!(square > 1e-18 && u * u + v * v > 1e-18))
        return 0;
    m[0][0] = m[1][1] = (u * x + v * y) / square;
    m[1][0] = (v * x - u * y) / square;
    m[0][1] = -m[1][0];
    return 1;
}

/* Three points as columns on each side, weighted so that a fourth is their sum, give the map. */
static int solve_by_triangle(double m[3][3], const struct point_pair *p, bool projective)
{
    double from[3][3] = { { p[0].x1, p[1].x1, p[2].x1 },
                          { p[0].y1, p[1].y1, p[2].y1 },
                          { 1, 1, 1 } };
    double to[3][3] = { { p[0].x2, p[1].x2, p[2].x2 }, { p[0].y2, p[1].y2, p[2].y2 }, { 1, 1, 1 } };
    double from_inverse[3][3], to_inverse[3][3];
    if (!(fabs(invert3x3(from_inverse, from)) > 1e-9 && fabs(invert3x3(to_inverse, to)) > 1e-9))
        return 0;
    for (int i = 0; projective && i < 3; i++) {
        double before = dot3(from_inverse[i], (double[]){ p[3].x1, p[3].y1, 1 });
        double after = dot3(to_inverse[i], (double[]){ p[3].x2, p[3].y2, 1 });
        if (!(before * after > 1e-14)) /* the horizon would run between the points */
            return 0;
        for (int k = 0; k < 3; k++)
            to[k][i] *= after / before;
    }
    multiply3x3(m, to, from_inverse);
    if (projective)
        scale3x3(m, 1 / norm3x3(m));
    else
        m[2][0] = m[2][1] = 0, m[2][2] = 1;
    return 1;
}

static void blend(double m[3][3], const double basis[2][9], double share)
{
    for (int k = 0; k < 9; k++)
        m[k / 3][k % 3] = basis[0][k] + share * basis[1][k];
}

/* Points in front of both cameras all lie on the same side of the epipole along their lines, as
 * Chum, Werner and Matas (2004) show. Most wrong samples fail this, and need not be scored. */
static bool is_oriented(const double m[3][3], const struct point_pair *p)
{
    double columns[3][3], epipole[3], other[3];
    transpose3x3(columns, m);
    cross3(epipole, columns[0], columns[1]);
    for (int i = 0; i < 2; i++) {
        cross3(other, columns[i], columns[2]);
        if (dot3(other, other) > dot3(epipole, epipole))
            memcpy(epipole, other, sizeof other);
    }
    int positive = 0;
    for (int i = 0; i < 7; i++) {
        double line[3], joining[3];
        apply3x3(line, m, (double[]){ p[i].x1, p[i].y1, 1 });
        cross3(joining, epipole, (double[]){ p[i].x2, p[i].y2, 1 });
        positive += dot3(line, joining) > 0;
    }
    return positive % 7 == 0;
}

/* Seven pairs leave a line of matrices, along which the determinant is a cubic. */
static int solve_fundamental(struct model *solutions, const struct point_pair *p)
{
    double rows[7][9], basis[2][9], at[4], m[3][3], roots[3];
    for (int i = 0; i < 7; i++) {
        double a[3] = { p[i].x1, p[i].y1, 1 }, b[3] = { p[i].x2, p[i].y2, 1 };
        for (int k = 0; k < 9; k++)
            rows[i][k] = b[k / 3] * a[k % 3];
    }
    if (!null_space((double *)basis, (double *)rows, 7, 9))
        return 0;
    for (int i = 0; i < 4; i++) {
        blend(m, basis, i - 1);
        at[i] = determinant3x3(m);
    }
    double square = (at[0] + at[2]) / 2 - at[1], odd = (at[2] - at[0]) / 2;
    double cube = (at[3] - at[1] - 4 * square - 2 * odd) / 6;
    int found = polynomial_roots(roots, (double[]){ at[1], odd - cube, square, cube }, 3),
        count = 0;
    for (int i = 0; i < found; i++) {
        solutions[count].kind = MODEL_FUNDAMENTAL;
        blend(solutions[count].m, basis, roots[i]);
        count += is_oriented(solutions[count].m, p);
    }
    return count;
}

static int solve_essential(struct model *solutions, const struct point_pair *p)
{
    double a[5][3], b[5][3], matrices[MAX_ESSENTIAL_SOLUTIONS][3][3];
    for (int i = 0; i < 5; i++) {
        memcpy(a[i], (double[]){ p[i].x1, p[i].y1, 1 }, sizeof a[i]);
        memcpy(b[i], (double[]){ p[i].x2, p[i].y2, 1 }, sizeof b[i]);
    }
    int found = essential_from_five(matrices, a, b), count = 0;
    for (int i = 0; i < found; i++) {
        struct pose poses[4];
        essential_poses(poses, matrices[i]);
        for (int k = 0; k < 4; k++) {
            int seen = 0;
            while (seen < 5 && pose_sees(&poses[k], a[seen], b[seen], 0))
                seen++;
            if (seen < 5)
                continue;
            solutions[count] = (struct model){ .kind = MODEL_ESSENTIAL, .pose = poses[k] };
            essential_of_pose(solutions[count++].m, &poses[k]);
            break;
        }
    }
    return count;
}

int solve_sample(struct model *solutions, enum model_kind kind, const struct point_pair *sample)
{
    if (is_epipolar(kind))
        return (kind == MODEL_ESSENTIAL ? solve_essential : solve_fundamental)(solutions, sample);
    double(*m)[3] = solutions->m;
    solutions->kind = kind;
    if (kind == MODEL_AFFINE || kind == MODEL_HOMOGRAPHY)
        return solve_by_triangle(m, sample, kind == MODEL_HOMOGRAPHY);
    identity3x3(m);
    if (kind == MODEL_SIMILARITY && !solve_similarity(m, sample))
        return 0;
    m[0][2] = sample->x2 - m[0][0] * sample->x1 - m[0][1] * sample->y1;
    m[1][2] = sample->y2 - m[1][0] * sample->x1 - m[1][1] * sample->y1;
    return 1;
}

/* Turning the factors of the singular value decomposition keeps the rank at 2. */
static void move_fundamental(double m[3][3], const double *step)
{
    double u[3][3], s[3], v[3][3], back[3][3], left[3][3], right[3][3];
    svd3x3(u, s, v, m);
    transpose3x3(back, v);
    chain3x3(m, u, (double[3][3]){ { 1, 0, 0 }, { 0, s[1] / s[0] + step[6], 0 } }, back);
    rotation_about(left, step);
    rotation_about(right, step + 3);
    chain3x3(m, left, m, right);
}

struct model model_moved(const struct model *model, const double *step)
{
    struct model moved = *model;
    double(*m)[3] = moved.m, turn[3][3];
    if (model->kind == MODEL_FUNDAMENTAL) {
        move_fundamental(m, step);
    } else if (model->kind == MODEL_ESSENTIAL) {
        rotation_about(turn, step);
        multiply3x3(moved.pose.R, turn, model->pose.R);
        rotation_about(turn, step + 3);
        apply3x3(moved.pose.t, turn, model->pose.t);
        essential_of_pose(m, &moved.pose);
    } else if (model->kind == MODEL_HOMOGRAPHY || model->kind == MODEL_AFFINE) {
        for (int k = 0; k < model_parameter_count(model->kind); k++)
            m[k / 3][k % 3] += step[k];
    } else {
        m[0][2] += step[0];
        m[1][2] += step[1];
    }
    if (model->kind == MODEL_SIMILARITY) {
        m[0][0] = m[1][1] += step[2];
        m[1][0] += step[3];
        m[0][1] = -m[1][0];
    }
    return moved;
}
