#include "raster/projection.h"

/* Of the distance to the scene's far side. Depth is stored as a float reciprocal, whose relative
 * precision is the same everywhere, so a close near plane costs nothing. */
static const double NEAR_PLANE = 1e-6;

void bounds_add(struct bounds *bounds, const double point[3])
{
    for (int i = 0; i < 3; i++) {
        bounds->low[i] = MIN(bounds->low[i], point[i]);
        bounds->high[i] = MAX(bounds->high[i], point[i]);
    }
}

void bounds_corner(double corner[3], const struct bounds *bounds, int index)
{
    for (int i = 0; i < 3; i++)
        corner[i] = index >> i & 1 ? bounds->high[i] : bounds->low[i];
}

double bounds_center(double center[3], const struct bounds *bounds)
{
    double half[3];
    for (int i = 0; i < 3; i++) {
        half[i] = (bounds->high[i] - bounds->low[i]) / 2;
        center[i] = bounds->low[i] + half[i];
    }
    return sqrt(dot3(half, half));
}

struct bounds shot_bounds(const struct shot *shot)
{
    struct bounds bounds = { { -1, -1, -1 }, { 1, 1, 1 } };
    if (shot->low[0] <= shot->high[0]) {
        memcpy(bounds.low, shot->low, sizeof bounds.low);
        memcpy(bounds.high, shot->high, sizeof bounds.high);
    }
    return bounds;
}

struct bounds mesh_bounds(const struct mesh *mesh)
{
    return (struct bounds){ { mesh->low[0], mesh->low[1], mesh->low[2] },
                            { mesh->high[0], mesh->high[1], mesh->high[2] } };
}

static void invert_projection(struct projection *view)
{
    memset(view->unproject, 0, sizeof view->unproject);
    double linear[3][3], inverse[3][3];
    for (int i = 0; i < 3; i++)
        memcpy(linear[i], view->rows[i == 2 && view->parallel ? ROW_N : i], sizeof linear[i]);
    invert3x3(inverse, linear);
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            view->unproject[i][j == 2 && view->parallel ? 3 : j] = (float)inverse[i][j];
        if (view->parallel)
            view->unproject[i][2] = (float)-(inverse[i][0] * view->rows[ROW_X][3] +
                                             inverse[i][1] * view->rows[ROW_Y][3]);
    }
    view->unproject[3][view->parallel ? 2 : 3] = 1;
}

static void measure_depths(struct projection *view, const struct bounds *scene)
{
    view->depths[0] = INFINITY;
    view->depths[1] = -INFINITY;
    for (int i = 0; i < 8; i++) {
        double corner[3], point[4];
        bounds_corner(corner, scene, i);
        point_in_view(point, view, corner);
        view->depths[0] = fmin(view->depths[0], dot3(view->forward, point));
        view->depths[1] = fmax(view->depths[1], dot3(view->forward, point) + 1e-3);
    }
}

struct projection projection_of(const struct camera *camera, const struct bounds *scene)
{
    struct projection view = { .width = camera->width,
                               .height = camera->height,
                               .parallel = camera->parallel };
    double matrix[4][4], eye[3], center[3], radius = bounds_center(center, scene), to_center[3];
    camera_projection(camera, matrix);
    camera_position(camera, eye);
    for (int i = 0; i < 3; i++) {
        view.origin[i] = view.parallel ? center[i] : eye[i];
        view.forward[i] = camera->R[2][i];
        to_center[i] = center[i] - view.origin[i];
    }
    double reach = sqrt(dot3(to_center, to_center)) + radius;
    view.per_unit = reach > 0 ? 1 / fmax(reach, 1e-36) : 1;
    double unit = view.parallel ? 1 / view.per_unit : 1;
    const double middle[3] = { (camera->width - 1) / 2.0, (camera->height - 1) / 2.0, 0 };
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            view.rows[i][j] = (matrix[i][j] - middle[i] * matrix[2][j]) * unit;
        view.rows[i][3] = view.parallel ? height_over(matrix[i], center) - middle[i] : 0;
        view.rows[ROW_N][i] = view.parallel ? -view.forward[i] : 0;
        view.rows[ROW_CLIP][i] = view.forward[i];
    }
    view.origin_depth = view.parallel ? height_over(matrix[3], center) * view.per_unit : 0;
    view.rows[ROW_N][3] = !view.parallel;
    view.rows[ROW_CLIP][3] = view.parallel ? view.origin_depth : -NEAR_PLANE;
    view.rows[ROW_SECOND_CLIP][3] = 1;
    view.focal = fabs(camera->K[1][1]) * unit;
    measure_depths(&view, scene);
    invert_projection(&view);
    return view;
}

void projection_warp(struct projection *view, const double homography[3][3])
{
    double inverse[3][3];
    invert3x3(inverse, homography);
    for (int k = 0; k < 4; k++) {
        double column[3] = { view->rows[ROW_X][k], view->rows[ROW_Y][k], view->rows[ROW_W][k] };
        double row[3] = { view->unproject[k][0], view->unproject[k][1], view->unproject[k][2] };
        for (int i = 0; i < 3; i++) {
            view->rows[i][k] = dot3(homography[i], column);
            view->unproject[k][i] =
                (float)dot3(row, (double[]){ inverse[0][i], inverse[1][i], inverse[2][i] });
        }
    }
}

static void reflect_vector(double v[3], const double normal[3])
{
    double twice = 2 * dot3(v, normal);
    for (int i = 0; i < 3; i++)
        v[i] -= twice * normal[i];
}

struct projection projection_mirrored(const struct projection *view, const double plane[4])
{
    /* Far above the rounding of the mirror's own vertices, which are thus cut away. */
    const double clearance = 1e-5;
    struct projection image = *view;
    image.mirrored = !view->mirrored;
    for (int i = 0; i < 3; i++)
        image.origin[i] -= 2 * height_over(plane, view->origin) * plane[i];
    for (int row = 0; row < ROWS; row++)
        reflect_vector(image.rows[row], plane);
    reflect_vector(image.forward, plane);
    plane_in_view(image.rows[ROW_SECOND_CLIP], &image, plane);
    image.rows[ROW_SECOND_CLIP][3] -= clearance;
    image.depths[1] += 2; /* what lay behind the eye is now beyond the mirror */
    invert_projection(&image);
    return image;
}

void point_in_view(double out[4], const struct projection *view, const double point[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = (point[i] - view->origin[i]) * view->per_unit;
    out[3] = 1;
}

void plane_in_view(double out[4], const struct projection *view, const double plane[4])
{
    memcpy(out, plane, 3 * sizeof *out);
    out[3] = height_over(plane, view->origin) * view->per_unit;
}

void rows_at_point(double out[ROWS], const struct projection *view, const double point[3])
{
    double local[4];
    point_in_view(local, view, point);
    for (int row = 0; row < ROWS; row++)
        out[row] = dot4(view->rows[row], local);
}

void eye_in_view(double eye[4], const struct projection *view)
{
    for (int i = 0; i < 4; i++)
        eye[i] = view->unproject[i][3];
}
