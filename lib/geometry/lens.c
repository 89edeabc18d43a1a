#include "geometry/lens.h"

#include <math.h>

void lens_distort(const struct camera *camera, double pixel[2])
{
    const double(*K)[3] = camera->K;
    double y = (pixel[1] - K[1][2]) / K[1][1], x = (pixel[0] - K[0][2] - K[0][1] * y) / K[0][0];
    LENS_DISTORT(x, y, camera->dist);
    pixel[0] = K[0][0] * x + K[0][1] * y + K[0][2];
    pixel[1] = K[1][1] * y + K[1][2];
}

static double radial_slope(const double k[5], double square)
{
    return 1 + square * (3 * k[0] + square * (5 * k[1] + square * 7 * k[4]));
}

/* A long step can land beyond the fold, where the polynomial shows the picture a second time. */
static bool is_before_fold(const struct camera *camera, const double pixel[2])
{
    enum { CHECKS = 8 };
    const double(*K)[3] = camera->K;
    double y = (pixel[1] - K[1][2]) / K[1][1], x = (pixel[0] - K[0][2] - K[0][1] * y) / K[0][0];
    bool rises = true;
    for (int i = 1; i <= CHECKS; i++)
        rises &= radial_slope(camera->dist, (x * x + y * y) * i / CHECKS) > 0;
    return rises;
}

/* Newton's method, with slopes from differences. */
void lens_undistort(const struct camera *camera, double pixel[2])
{
    const double wanted[2] = { pixel[0], pixel[1] }, nudge = 1e-4;
    for (int step = 0; step < 30; step++) {
        double at[3][2] = { { pixel[0], pixel[1] },
                            { pixel[0] + nudge, pixel[1] },
                            { pixel[0], pixel[1] + nudge } };
        for (int i = 0; i < 3; i++)
            lens_distort(camera, at[i]);
        double miss_x = wanted[0] - at[0][0], miss_y = wanted[1] - at[0][1];
        double xx = at[1][0] - at[0][0], xy = at[2][0] - at[0][0];
        double yx = at[1][1] - at[0][1], yy = at[2][1] - at[0][1];
        double determinant = (xx * yy - xy * yx) / nudge;
        if (!(determinant > 0))
            break;
        if (fabs(miss_x) + fabs(miss_y) < 1e-7) {
            if (is_before_fold(camera, pixel))
                return;
            break;
        }
        pixel[0] += (yy * miss_x - xy * miss_y) / determinant;
        pixel[1] += (xx * miss_y - yx * miss_x) / determinant;
    }
    pixel[0] = pixel[1] = NAN;
}

double lens_valid_square(const struct camera *camera)
{
    double square = 1e-3;
    while (square < 1e6 && radial_slope(camera->dist, square) > 0)
        square *= 1.01;
    return square;
}
