/* Fitting a shadow map's picture, and warping it in perspective.
 *
 * Any homography of the light's picture keeps its rays. As in light-space perspective shadow maps,
 * ours divides by a w that grows along the camera's line of sight, by the square root of the ratio
 * of far to near depths, and by less as the camera turns to look along the light. */
#include "raster/shadow.h"

enum { MOST_CORNERS = 8, FRUSTUM_FACES = 5 };

struct outline {
    int count;
    double points[FRUSTUM_FACES * MOST_CORNERS][3]; /* (x, y, 1) in the light's picture */
};

static void add_visible(struct outline *outline, const struct projection *view,
                        const double face[4][3], const double low[2], const double high[2])
{
    double stages[2][MOST_CORNERS][3], at[ROWS];
    int count = 4;
    for (int c = 0; c < count; c++) {
        rows_at_point(at, view, face[c]);
        memcpy(stages[0][c], at, sizeof stages[0][c]);
    }
    for (int side = 0; side < 4; side++) {
        double plane[4] = { [ROW_W] = side % 2 ? high[side / 2] : -low[side / 2] };
        plane[side / 2] = side % 2 ? -1 : 1;
        count = cut_polygon(stages[(side + 1) % 2], stages[side % 2], count, plane);
    }
    for (int c = 0; c < count; c++) {
        for (int i = 0; i < 3 && stages[0][c][ROW_W] > 0; i++)
            outline->points[outline->count][i] = stages[0][c][i] / stages[0][c][ROW_W];
        outline->count += stages[0][c][ROW_W] > 0;
    }
}

/* The part of the rectangle that shadows anything in the camera's frustum. */
static struct outline frustum_outline(const struct projection *view, const struct camera *camera,
                                      double depth, const double low[2], const double high[2])
{
    double project[3][3], unproject[3][3], eye[3], far[4][3];
    camera_matrices(camera, project, unproject);
    camera_position(camera, eye);
    for (int c = 0; c < 4; c++) {
        apply3x3(far[c], unproject,
                 (double[]){ c == 1 || c == 2 ? camera->width + 4 : -5,
                             c > 1 ? camera->height + 4 : -5, 1 });
        for (int i = 0; i < 3; i++)
            far[c][i] = eye[i] + depth * far[c][i];
    }
    struct outline outline = { 0 };
    add_visible(&outline, view, far, low, high);
    for (int c = 0; c < 4; c++) {
        double side[4][3];
        for (int k = 0; k < 4; k++)
            memcpy(side[k], k < 2 ? far[(c + k) % 4] : eye, sizeof eye);
        add_visible(&outline, view, side, low, high);
    }
    return outline;
}

static void measure(const struct outline *outline, const double homography[3][3], double low[2],
                    double high[2])
{
    for (int c = 0; c < outline->count; c++) {
        double at[3];
        apply3x3(at, homography, outline->points[c]);
        for (int i = 0; i < 2; i++) {
            low[i] = fmin(c ? low[i] : INFINITY, at[i] / at[2]);
            high[i] = fmax(c ? high[i] : -INFINITY, at[i] / at[2]);
        }
    }
}

static void choose_warp(double warp[3][3], const struct outline *outline,
                        const struct projection *view, const struct projection *camera,
                        const struct bounds *casters)
{
    double center[3], at[ROWS], ahead[3], low[2], high[2], across[3];
    bounds_center(center, casters);
    rows_at_point(at, view, center);
    for (int i = 0; i < 2; i++)
        ahead[i] = dot3(view->rows[i], camera->forward) -
                   at[i] / at[ROW_W] * dot3(view->rows[ROW_W], camera->forward);
    ahead[2] = 0;
    if (!(normalize3(ahead) > 0))
        return;
    memcpy(warp, (double[3][3]){ { ahead[1], -ahead[0] }, { ahead[0], ahead[1] }, { 0, 0, 1 } },
           sizeof(double[3][3]));
    measure(outline, warp, low, high);
    cross3(across, camera->forward, view->forward);
    double far = fmax(camera->depths[1], 1e-6), near = fmax(camera->depths[0], far / 100);
    double growth = (sqrt(far / near) - 1) * normalize3(across);
    warp[0][2] = -(low[0] + high[0]) / 2;
    warp[1][2] = -low[1];
    for (int j = 0; j < 3 && high[1] > low[1]; j++)
        warp[2][j] += growth * warp[1][j] / (high[1] - low[1]);
}

void fit_shadow_view(struct projection *view, const double low[2], const double high[2], int margin,
                     const struct renderer *warping, const struct bounds *casters)
{
    struct outline outline = { 4,
                               { { low[0], low[1], 1 },
                                 { high[0], low[1], 1 },
                                 { low[0], high[1], 1 },
                                 { high[0], high[1], 1 } } };
    double warp[3][3], least[2], most[2];
    identity3x3(warp);
    if (warping && !warping->shot->camera.parallel) {
        struct projection camera = projection_of(&warping->shot->camera, &warping->bounds);
        /* Far enough for a long shadow on an endless floor. */
        struct outline seen =
            frustum_outline(view, &warping->shot->camera, 100 / camera.per_unit, low, high);
        if (seen.count >= 3 && !warping->reflectors.parts.count)
            outline = seen;
        choose_warp(warp, &outline, view, &camera, casters);
    }
    measure(&outline, warp, least, most);
    double widest = fmax(fmax(most[0] - least[0], most[1] - least[1]), 1e-30);
    for (int i = 0; i < 2; i++) {
        double scale = (view->width - 2 * margin) / fmax(most[i] - least[i], widest / 100);
        for (int j = 0; j < 3; j++)
            warp[i][j] = scale * (warp[i][j] - (least[i] + most[i]) / 2 * warp[2][j]);
    }
    projection_warp(view, warp);
}
