#include "filter/kernels.h"

#include <math.h>
#include <stddef.h>

const char *const filter_names[] = { "lanczos",     "area",     "bilinear", "nearest",
                                     "catmull-rom", "mitchell", "gaussian", NULL };

double filter_radius(enum filter filter)
{
    static const double radii[] = { 3, 0.5, 1, 0.5, 2, 2, 2 };
    return radii[filter];
}

/* The two-parameter family of Mitchell and Netravali. */
static double cubic(double t, double b, double c)
{
    if (t < 1)
        return 1 - b / 3 + t * t * (2 * b + c - 3 + t * (2 - 1.5 * b - c));
    return (2 - t) * (2 - t) * (b / 6 * (2 - t) + c * (1 - t));
}

/* One sine serves for both, by the triple-angle formula. */
static double lanczos(double angle)
{
    double sine = sinf((float)(angle / 3));
    return 3 * sine * sine * (3 - 4 * sine * sine) / (angle * angle);
}

double filter_weight(enum filter filter, double distance)
{
    double t = fabs(distance);
    if (t > filter_radius(filter))
        return 0;
    switch (filter) {
    case FILTER_LANCZOS:
        return t == (int)t ? t == 0 : lanczos(M_PI * t);
    case FILTER_BILINEAR:
        return 1 - t;
    case FILTER_CATMULL_ROM:
        return cubic(t, 0, 0.5);
    case FILTER_MITCHELL:
        return cubic(t, 1.0 / 3, 1.0 / 3);
    case FILTER_GAUSSIAN:
        return exp(-2 * t * t);
    default:
        return t < 0.5 ? 1 : 0.5;
    }
}
