#include "geometry/projection.h"
#include "math/dense.h"
#include "recon/calibrate.h"

#include <math.h>

/* Of the variance along the points' length; below it they count as a plane. */
#define FLATNESS 1e-4

/* The centre and scale that make positions and pixels about 1 in size. */
struct units {
    double centre[5], scale[2];
};

static void values_of(double values[5], const struct known_point *point, const struct units *units)
{
    for (int k = 0; k < 5; k++)
        values[k] = ((k < 3 ? point->position[k] : point->pixel[k - 3]) - units->centre[k]) *
                    units->scale[k / 3];
}

static bool find_units(struct units *units, const struct known_point *points, size_t count)
{
    double values[5], spread[3][3] = { { 0 } }, pixel_spread = 0, sizes[3], axes[3][3];
    *units = (struct units){ .scale = { 1, 1 } };
    for (size_t i = 0; i < count; i++) {
        values_of(values, &points[i], units);
        for (int k = 0; k < 5; k++)
            units->centre[k] += values[k] / (double)(i + 1);
    }
    for (size_t i = 0; i < count; i++) {
        values_of(values, &points[i], units);
        for (int k = 0; k < 9; k++)
            spread[k / 3][k % 3] += values[k / 3] * values[k % 3] / (double)count;
        pixel_spread += (values[3] * values[3] + values[4] * values[4]) / (double)count;
    }
    symmetric_eigen(sizes, (double *)axes, (double *)spread, 3);
    units->scale[0] = 1 / sqrt(sizes[0]);
    units->scale[1] = 1 / sqrt(pixel_spread);
    return sizes[2] > FLATNESS * sizes[0] && pixel_spread > 0;
}

bool camera_from_solid_points(struct camera *camera, const struct known_point *points, size_t count)
{
    struct units units;
    if (count < 6 || !find_units(&units, points, count))
        return false;
    double normal[12][12] = { { 0 } }, sizes[12], vectors[12][3][4], (*P)[4] = vectors[11];
    for (size_t i = 0; i < 2 * count; i++) {
        double values[5], row[12] = { 0 };
        values_of(values, &points[i / 2], &units);
        for (size_t k = 0; k < 4; k++) {
            row[4 * (i % 2) + k] = k < 3 ? values[k] : 1;
            row[8 + k] = -values[3 + i % 2] * row[4 * (i % 2) + k];
        }
        for (int k = 0; k < 12 * 12; k++)
            normal[k / 12][k % 12] += row[k / 12] * row[k % 12];
    }
    symmetric_eigen(sizes, (double *)vectors, (double *)normal, 12);
    for (int i = 2; i >= 0; i--) {
        for (int k = 0; k < 3; k++) {
            P[i][k] *= units.scale[0];
            P[i][3] -= P[i][k] * units.centre[k];
        }
        for (int k = 0; k < 4 && i < 2; k++)
            P[i][k] = P[i][k] / units.scale[1] + units.centre[3 + i] * P[2][k];
    }
    return sizes[10] > 1e-10 * sizes[0] && camera_of_projection(camera, P);
}
