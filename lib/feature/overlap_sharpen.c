/* Lucas and Kanade's step on a window that the homography lays on the second photo. Two further
 * unknowns take up a change of exposure. */
#include "feature/overlaps.h"

#include "geometry/homography.h"
#include "math/dense.h"

#include <math.h>

enum { REACH = 7, STEPS = 3 };

struct laid_window {
    int x, y;                 /* of its centre in the first photo */
    double at[2], axes[2][2]; /* in the second: its centre, and a step along a row and a column */
};

static bool lies_inside(const struct gray_plane *plane, double x, double y, double margin)
{
    return x >= margin && x < plane->width - 1 - margin && y >= margin &&
           y < plane->height - 1 - margin;
}

static bool step_window(struct laid_window *window, const struct gray_plane planes[2])
{
    double normal[4][4] = { 0 }, fit[4] = { 0 }, (*axes)[2] = window->axes;
    ptrdiff_t down = planes->stride;
    for (int j = -REACH; j <= REACH; j++)
        for (int i = -REACH; i <= REACH; i++) {
            const float *own = planes->pixels + (window->y + j) * down + window->x + i;
            double terms[] = { (own[1] - own[-1]) / 2, (own[down] - own[-down]) / 2, *own, 1 };
            double other =
                plane_level(&planes[1], (float)(window->at[0] + i * axes[0][0] + j * axes[1][0]),
                            (float)(window->at[1] + i * axes[0][1] + j * axes[1][1]));
            UNROLLED_FOR (int p = 0; p < 4; p++) {
                fit[p] += terms[p] * other;
                UNROLLED_FOR (int q = 0; q <= p; q++)
                    normal[p][q] += terms[p] * terms[q];
            }
        }
    if (!cholesky_solve(*normal, fit, 4) || !(fit[2] > 0))
        return false;
    for (int k = 0; k < 2; k++)
        window->at[k] -= (fit[0] * axes[0][k] + fit[1] * axes[1][k]) / fit[2];
    return true;
}

static bool sharpen_pair(struct point_pair *pair, const double matrix[3][3],
                         const struct gray_plane planes[2])
{
    struct laid_window window = { .x = (int)lround(pair->x1), .y = (int)lround(pair->y1) };
    double start[2] = { window.x, window.y }, span = 0;
    homography_apply(matrix, start);
    for (int axis = 0; axis < 2; axis++) {
        double next[2] = { window.x + !axis, window.y + axis };
        homography_apply(matrix, next);
        for (int k = 0; k < 2; k++)
            window.axes[axis][k] = next[k] - start[k];
        span += fmax(fabs(window.axes[axis][0]), fabs(window.axes[axis][1]));
    }
    for (int k = 0; k < 2; k++)
        start[k] = window.at[k] = (k ? pair->y2 : pair->x2) +
                                  (window.x - pair->x1) * window.axes[0][k] +
                                  (window.y - pair->y1) * window.axes[1][k];
    bool found = lies_inside(planes, window.x, window.y, REACH + 1) &&
                 lies_inside(&planes[1], start[0], start[1], REACH * span);
    for (int i = 0; found && i < STEPS; i++)
        found = step_window(&window, planes) &&
                hypot(window.at[0] - start[0], window.at[1] - start[1]) < 1.5;
    if (found)
        *pair = (struct point_pair){ window.x, window.y, window.at[0], window.at[1] };
    return found;
}

void overlap_sharpen(struct overlap *overlap, const struct gray_plane planes[2])
{
    struct point_pair sharp[MAX_OVERLAP_PAIRS];
    size_t count = 0;
    for (size_t i = 0; i < overlap->pair_count; i++) {
        sharp[count] = overlap->pairs[i];
        count += sharpen_pair(&sharp[count], overlap->matrix, planes);
    }
    if (2 * count > overlap->pair_count) {
        memcpy(overlap->pairs, sharp, count * sizeof *sharp);
        overlap->pair_count = count;
    }
}
