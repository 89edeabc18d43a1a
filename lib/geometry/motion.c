#include "geometry/motion.h"

#include "geometry/homography.h"
#include "math/matrix3.h"

struct move move_by_turning(double degrees)
{
    double angle = fmod(degrees, 360) * M_PI / 180, c = cos(angle), s = sin(angle);
    if (fmod(degrees, 90) == 0) {
        c = round(c);
        s = round(s);
    }
    return (struct move){ { { c, s, 0 }, { -s, c, 0 }, { 0, 0, 1 } }, MOVE_ABOUT_PIVOT };
}

struct move move_by_reflecting(double degrees)
{
    struct move move = move_by_turning(2 * fmod(degrees, 180));
    move.matrix[0][1] *= -1;
    move.matrix[1][1] *= -1;
    return move;
}

static void shift(double matrix[3][3], double x, double y)
{
    homography_append(matrix, (double[3][3]){ { 1, 0, x }, { 0, 1, y }, { 0, 0, 1 } });
}

void motion_matrix(const struct motion *motion, const int input_size[2], const int result_size[2],
                   double matrix[3][3])
{
    double from[2], to[2], whole[3][3];
    for (int i = 0; i < 2; i++) {
        from[i] = ((motion->inverted ? result_size : input_size)[i] - 1) / 2.0;
        to[i] = ((motion->inverted ? input_size : result_size)[i] - 1) / 2.0;
        if (motion->pivot)
            from[i] = to[i] = motion->pivot[i];
    }
    identity3x3(whole);
    for (size_t i = 0; i < motion->moves.count; i++) {
        const struct move *move = &motion->moves.items[i];
        if (move->kind == MOVE_ABOUT_PIVOT)
            shift(whole, -from[0], -from[1]);
        homography_append(whole, move->matrix);
        if (move->kind == MOVE_ABOUT_PIVOT)
            shift(whole, to[0], to[1]);
        if (move->kind != MOVE_SHIFT)
            memcpy(from, to, sizeof from);
    }
    if (motion->inverted)
        invert3x3(matrix, whole);
    else
        memcpy(matrix, whole, sizeof whole);
}

bool motion_expand(double matrix[3][3], const int input_size[2], double result_size[2])
{
    double low[2] = { INFINITY, INFINITY }, high[2] = { -INFINITY, -INFINITY };
    int side = 0;
    for (int corner = 0; corner < 4; corner++) {
        double point[2] = { (corner & 1 ? input_size[0] : 0) - 0.5,
                            (corner & 2 ? input_size[1] : 0) - 0.5 };
        double divisor = homography_apply(matrix, point);
        side += (divisor > 0) - (divisor < 0);
        for (int i = 0; i < 2; i++) {
            low[i] = fmin(low[i], point[i]);
            high[i] = fmax(high[i], point[i]);
        }
    }
    for (int i = 0; i < 2; i++)
        result_size[i] = fmax(ceil(high[i] - low[i] - 1e-6), 1);
    shift(matrix, (result_size[0] - 1 - low[0] - high[0]) / 2,
          (result_size[1] - 1 - low[1] - high[1]) / 2);
    return abs(side) == 4;
}
