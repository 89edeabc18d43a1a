/* Foerstner's corner position. The response peaks inside an L-shaped corner, by about a sigma.
 * The corner itself is the point q that the nearby edges run through: it minimises the weighted
 * sum of (g . (p - q))^2 over pixels p with gradient g. Where the edges do not meet in a point, as
 * in texture, the response's own peak repeats better between views and is kept. */
#include "base/simd.h"
#include "feature/gray.h"
#include "feature/harris_bands.h"

enum { MAX_REACH = 4 * MAX_CORNER_SIGMA + 1, ROOM = 2 * MAX_REACH + 3 + 2 * MAX_LANES, STEPS = 3 };

struct patch {
    int reach, stride;
    float *gray; /* 2 * reach + 3 rows, centred on the pixel nearest the corner */
};

struct fit {
    double x, y;
    double scatter; /* mean squared distance of the edges' lines from (x, y) */
};

ALWAYS_INLINE vfloat bell(vfloat distance, float sigma)
{
    return vexp2(vmax(distance * distance * ((float)-M_LOG2E / (2 * sigma * sigma)), vsplat(-30)));
}

static struct fit fit_lines(const struct patch *patch, struct fit center, float sigma)
{
    int reach = patch->reach, side = 2 * reach + 1;
    float row_weights[ROOM];
    vfloat xx = { 0 }, xy = { 0 }, yy = { 0 }, pull_x = { 0 }, pull_y = { 0 }, spread = { 0 };
    for (int j = 0; j < side; j += LANES)
        vstore(row_weights + j, bell(vto_float(LANE_INDEX + (j - reach)) - (float)center.y, sigma));
    for (int i = 0; i < side; i += LANES) {
        vfloat x = vto_float(LANE_INDEX + (i - reach)),
               column_weight = bell(x - (float)center.x, sigma);
        vint inside = LANE_INDEX < side - i;
        for (int j = 0; j < side; j++) {
            const float *above = patch->gray + (size_t)j * patch->stride + i,
                        *level = above + patch->stride, *below = level + patch->stride;
            /* Scharr's weights, whose direction is truer than Sobel's. */
            vfloat rising = vload(above + 2) - vload(below),
                   falling = vload(below + 2) - vload(above);
            vfloat dx = (vfloat)(inside & (vint)(3 * (falling + rising) +
                                                 10 * (vload(level + 2) - vload(level))));
            vfloat dy = (vfloat)(inside & (vint)(3 * (falling - rising) +
                                                 10 * (vload(below + 1) - vload(above + 1))));
            vfloat weight = column_weight * row_weights[j],
                   along = dx * x + dy * (float)(j - reach);
            xx += weight * dx * dx;
            xy += weight * dx * dy;
            yy += weight * dy * dy;
            pull_x += weight * dx * along;
            pull_y += weight * dy * along;
            spread += weight * along * along;
        }
    }
    double a = vsum(xx), b = vsum(xy), c = vsum(yy), u = vsum(pull_x), v = vsum(pull_y),
           determinant = a * c - b * b;
    struct fit fit = { (c * u - b * v) / determinant, (a * v - b * u) / determinant, 0 };
    fit.scatter = (vsum(spread) - fit.x * u - fit.y * v) / (a + c);
    return fit;
}

void PER_ISA(refine_corner)(void *context, struct keypoint *corner)
{
    static const double WINDOW = 1.7, MOST_SCATTER = 0.4, MOST_TRAVEL = 2.2; /* in sigmas */
    const struct harris *harris = context;
    double sigma = fmax(harris->settings.sigma, 1);
    int x = (int)lrintf(corner->x), y = (int)lrintf(corner->y), reach = (int)(4 * sigma) + 1;
    float gray[(2 * MAX_REACH + 3) * ROOM];
    struct patch patch = { reach, 2 * reach + 3, gray };
    for (int j = 0; j < patch.stride; j++)
        load_gray_run(gray + (size_t)j * patch.stride, harris->picture, y - reach - 1 + j,
                      x - reach - 1, x + reach + 2);
    memset(gray + (size_t)patch.stride * patch.stride, 0, sizeof(vfloat));

    struct fit fit = { corner->x - (float)x, corner->y - (float)y, 0 };
    for (int step = 0; step < STEPS; step++) {
        fit = fit_lines(&patch, fit, (float)(WINDOW * sigma));
        if (!(fit.scatter < MOST_SCATTER * sigma * sigma &&
              hypot(fit.x, fit.y) < MOST_TRAVEL * sigma))
            return;
    }
    corner->x = (float)(x + fit.x);
    corner->y = (float)(y + fit.y);
}
