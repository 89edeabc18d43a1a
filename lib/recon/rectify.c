#include "recon/rectify.h"

#include "base/fail.h"
#include "base/memory.h"
#include "geometry/homography.h"
#include "geometry/lens.h"
#include "math/dense.h"
#include "math/matrix3.h"

const char *const rectified_fit_names[] = { "center", "inside", "all", NULL };

static _Noreturn void refuse_forward_motion(void)
{
    fail_no_answer(
        "one camera looks too nearly towards the other for their rows to be made parallel");
}

/* Where a place in a view, as shares of its sides, lands. Returns the map's divisor there. */
static double land(double point[2], const struct rectification *it, int view, double across,
                   double down)
{
    const struct camera *camera = &it->before[view];
    point[0] = across * camera->width - 0.5;
    point[1] = down * camera->height - 0.5;
    if (camera_distorts(camera))
        lens_undistort(camera, point);
    return homography_apply(it->maps[view], point);
}

static void move_view(struct rectification *it, int view, double scale, double x, double y)
{
    homography_append(it->maps[view],
                      (double[3][3]){ { scale, 0, x }, { 0, scale, y }, { 0, 0, 1 } });
}

/* How much the views' outlines would have to grow about the origin to fill the result; or to just
 * fit in it. */
static double scale_to_fit(const struct rectification *it, enum rectified_fit fit)
{
    enum { STEPS = 64 };
    double scale = fit == RECTIFY_ALL ? INFINITY : 0, point[2];
    for (int view = 0; view < 2; view++) {
        double central = land(point, it, view, 0.5, 0.5);
        for (int i = 0; i < 4 * STEPS; i++) {
            double along = floor(i / 4.0) / (STEPS - 1), side = i % 2;
            if (land(point, it, view, i & 2 ? along : side, i & 2 ? side : along) / central < 0.15)
                refuse_forward_motion();
            double touching =
                fmin(it->width / 2.0 / fabs(point[0]), it->height / 2.0 / fabs(point[1]));
            scale = fit == RECTIFY_ALL ? fmin(scale, touching) : fmax(scale, touching);
        }
    }
    return fit == RECTIFY_CENTER || !(scale > 0 && scale < INFINITY) ? 1 : scale;
}

/* The views move as one, so that disparities are kept, unless that would put them far off centre.
 */
static void frame_views(struct rectification *it, enum rectified_fit fit)
{
    double centers[2][2], below[2];
    land(centers[0], it, 0, 0.5, 0.5);
    land(centers[1], it, 1, 0.5, 0.5);
    land(below, it, 0, 0.5, 0.51);
    bool is_on_its_side = fabs(below[0] - centers[0][0]) > fabs(below[1] - centers[0][1]);
    it->width = is_on_its_side ? it->before->height : it->before->width;
    it->height = is_on_its_side ? it->before->width : it->before->height;
    bool as_one = fabs(centers[0][0] - centers[1][0]) < 0.15 * it->width;
    for (int view = 0; view < 2; view++)
        move_view(it, view, 1, -(as_one ? (centers[0][0] + centers[1][0]) / 2 : centers[view][0]),
                  -(centers[0][1] + centers[1][1]) / 2);
    double scale = scale_to_fit(it, fit);
    for (int view = 0; view < 2; view++)
        move_view(it, view, scale, (it->width - 1) / 2.0, (it->height - 1) / 2.0);
}

struct rectification rectify_cameras(const struct camera cameras[2], enum rectified_fit fit)
{
    struct rectification it = { .before = { cameras[0], cameras[1] } };
    double eyes[2][3], axes[3][3], ahead[3];
    camera_position(&cameras[0], eyes[0]);
    camera_position(&cameras[1], eyes[1]);
    for (int i = 0; i < 3; i++) {
        axes[0][i] = eyes[1][i] - eyes[0][i];
        ahead[i] = cameras[0].R[2][i] + cameras[1].R[2][i];
    }
    if (!(normalize3(axes[0]) > 1e-12 * sqrt(dot3(eyes[0], eyes[0]))))
        fail_no_answer("the two cameras are in one place, so there is no depth to find");
    if (dot3(axes[0], cameras->R[0]) < -M_SQRT1_2) {
        warning("the second camera is on the left, so disparities will be negative");
        for (int i = 0; i < 3; i++)
            axes[0][i] = -axes[0][i];
    }
    cross3(axes[1], ahead, axes[0]);
    if (normalize3(axes[1]) < 0.1)
        refuse_forward_motion();
    cross3(axes[2], axes[0], axes[1]);
    double focal =
        (cameras[0].K[1][1] + cameras[1].K[1][1] * cameras[0].height / cameras[1].height) / 2;
    for (int view = 0; view < 2; view++) {
        double project[3][3], unproject[3][3];
        camera_matrices(&cameras[view], project, unproject);
        chain3x3(it.maps[view], (double[3][3]){ { focal, 0, 0 }, { 0, focal, 0 }, { 0, 0, 1 } },
                 axes, unproject);
    }
    frame_views(&it, fit);
    for (int view = 0; view < 2; view++) {
        struct camera *after = &it.after[view];
        double project[3][3], unproject[3][3], back[3][3], k[3][3];
        camera_matrices(&cameras[view], project, unproject);
        transpose3x3(back, axes);
        chain3x3(k, it.maps[view], project, back);
        *after = (struct camera){
            .width = it.width,
            .height = it.height,
            .frame = -1,
            .K = { { k[1][1], 0, k[0][2] }, { 0, k[1][1], k[1][2] }, { 0, 0, 1 } }
        };
        memcpy(after->R, axes, sizeof axes);
        camera_move_to(after, eyes[view]);
    }
    return it;
}

/* Hartley's (1999): about the centre, turns the epipole onto the x axis and sends it to infinity.
 */
static void flatten_epipole(double map[3][3], const double fundamental[3][3],
                            const struct camera *size)
{
    double u[3][3], s[3], v[3][3], epipole[3], x = (size->width - 1) / 2.0,
                                               y = (size->height - 1) / 2.0;
    double centering[3][3] = { { 1, 0, -x }, { 0, 1, -y }, { 0, 0, 1 } };
    svd3x3(u, s, v, fundamental);
    apply3x3(epipole, centering, (double[]){ u[0][2], u[1][2], u[2][2] });
    double length = copysign(hypot(epipole[0], epipole[1]), epipole[0]);
    if (!(fabs(length) > fabs(epipole[2])))
        refuse_forward_motion();
    double cosine = epipole[0] / length, sine = epipole[1] / length;
    chain3x3(map, (double[3][3]){ { 1, 0, 0 }, { 0, 1, 0 }, { -epipole[2] / length, 0, 1 } },
             (double[3][3]){ { cosine, sine, 0 }, { -sine, cosine, 0 }, { 0, 0, 1 } }, centering);
}

/* The rows follow from the other view's map. Columns are chosen to leave the centre unsheared. */
static void match_rows(double map[3][3], const double other[3][3], const double fundamental[3][3],
                       const struct camera *size)
{
    double inverse[3][3], turned[3][3], lines[3][3];
    double center[3] = { (size->width - 1) / 2.0, (size->height - 1) / 2.0, 1 };
    invert3x3(inverse, other);
    transpose3x3(turned, inverse);
    multiply3x3(lines, turned, fundamental);
    double divisor = -dot3(lines[1], center);
    for (int i = 0; i < 3; i++) {
        map[1][i] = lines[2][i] / divisor;
        map[2][i] = -lines[1][i] / divisor;
    }
    double row = dot3(map[1], center);
    map[0][0] = map[1][1] - row * map[2][1];
    map[0][1] = row * map[2][0] - map[1][0];
    map[0][2] = -map[0][0] * center[0] - map[0][1] * center[1];
    if (!homography_invertible(map))
        refuse_forward_motion();
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of the furthest matches, passing over a few that are wrong but lie on the right row. */
static double far_disparity(const struct rectification *it, const struct point_pair *pairs,
                            const bool *agrees, size_t count)
{
    double *disparities = xmalloc(count * sizeof *disparities);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double left[] = { pairs[i].x1, pairs[i].y1 }, right[] = { pairs[i].x2, pairs[i].y2 };
        homography_apply(it->maps[0], left);
        homography_apply(it->maps[1], right);
        if (agrees[i])
            disparities[kept++] = left[0] - right[0];
    }
    qsort(disparities, kept, sizeof *disparities, compare_doubles);
    double far = disparities[kept / 50];
    free(disparities);
    return far;
}

struct rectification rectify_matches(const struct point_pair *pairs, size_t count,
                                     const struct camera sizes[2], enum rectified_fit fit,
                                     uint64_t seed)
{
    struct rectification it = { .before = { sizes[0], sizes[1] } };
    bool *agrees = xmalloc(count);
    struct fit model = fit_model(
        pairs, count, &(struct fit_settings){ .kind = MODEL_FUNDAMENTAL, .seed = seed }, agrees);
    if (model.verdict == FIT_PLANAR)
        fail_no_answer("the matches show one plane, or a camera that only turned; give --camera");
    if (model.verdict != FIT_GOOD)
        fail_no_answer("only %zu of %zu matches agree, too few or too alike to relate the views",
                       model.inliers, count);
    flatten_epipole(it.maps[1], model.matrix, &sizes[1]);
    match_rows(it.maps[0], it.maps[1], model.matrix, &sizes[0]);
    move_view(&it, 1, 1, far_disparity(&it, pairs, agrees, count) - 0.01 * sizes->width, 0);
    free(agrees);
    frame_views(&it, fit);
    return it;
}
