#include "recon/calibrate.h"

#include "base/fail.h"
#include "base/message.h"
#include "geometry/lens.h"
#include "geometry/triangulate.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/bundle.h"

#define FOCAL_PROBE 0.05
#define FLIP_LIKENESS 0.01 /* of the width: a flipped pose that misses by more is plainly wrong */
#define LEAST_NOISE 0.03   /* pixels; exact points would make any view seem to settle the lens */

void give_up_view(struct known_view *view, const char *format, ...)
{
    char *label = known_view_label(view);
    FORMAT_INTO(reason, format);
    warning("%s is not used: %s", label, reason);
    free(label);
    view->used = false;
}

int distortion_terms(enum distortion_model model)
{
    return (const int[]){ 5, 0, 1, 2, 4, 5 }[model];
}

static struct camera with_lens(struct camera camera, const struct camera *lens)
{
    camera.width = lens->width;
    camera.height = lens->height;
    memcpy(camera.K, lens->K, sizeof camera.K);
    memcpy(camera.dist, lens->dist, sizeof camera.dist);
    return camera;
}

/* The first view in use after this one, or after none if it is NULL. */
static struct known_view *next_used(const struct calibration *calibration, struct known_view *view)
{
    for (view = view ? view + 1 : calibration->views;
         view < calibration->views + calibration->view_count; view++)
        if (view->used)
            return view;
    return NULL;
}

void measure_calibration(struct calibration *calibration)
{
    double squares = 0, count = 0;
    calibration->used = 0;
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        view->camera = with_lens(view->camera, &calibration->camera);
        view->camera.name = view->name;
        view->camera.frame = view->name ? -1 : view->frame;
        view->rms = known_view_rms(view, &view->camera);
        squares += view->rms * view->rms * (double)view->points.count;
        count += (double)view->points.count;
        calibration->used++;
    }
    if (calibration->used == 0)
        fail_no_answer("no view can be used");
    calibration->rms = sqrt(squares / count);
}

/* For adjust(). The centre is held with the aspect ratio. */
enum { HOLD_FOCAL = 1, HOLD_CENTRE = 2, KEEP_RESULT = 4, ROUGH = 8, HOLD_LENS = 16 };

/* Returns the sum of squared misses. */
static double adjust(struct calibration *calibration, const struct camera *start, int flags)
{
    LIST(struct bundle_view) views = { 0 };
    LIST(struct bundle_point) points = { 0 };
    LIST(struct bundle_observation) seen = { 0 };
    struct bundle_lens lens = { 0 };
    for (int k = flags & HOLD_FOCAL; k < LENS_K1 + distortion_terms(calibration->model); k++)
        lens.slack[k] = (flags & HOLD_CENTRE) && k > LENS_FOCAL && k < LENS_K1 ? 0 : INFINITY;
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        for (size_t i = 0; i < view->points.count; i++) {
            const double *at = view->points.items[i].position, *pixel = view->points.items[i].pixel;
            *LIST_ADD(seen) = (struct bundle_observation){
                (int)views.count, (int)points.count, { pixel[0], pixel[1] }, 1
            };
            *LIST_ADD(points) = (struct bundle_point){ { at[0], at[1], at[2] }, true };
        }
        *LIST_ADD(views) = (struct bundle_view){ .camera = with_lens(view->camera, start) };
    }
    double loss = !views.count
                      ? 0
                      : bundle_adjust(&(struct bundle){
                            views.items, flags & HOLD_LENS ? NULL : &lens, points.items, seen.items,
                            (int)views.count, 1, (int)points.count, (int)seen.count,
                            .max_steps = 200, .tolerance = flags & ROUGH ? 1e-4 : 1e-8 });
    if ((flags & KEEP_RESULT) && views.count) {
        const struct bundle_view *next = views.items;
        calibration->camera = with_lens(calibration->camera, &next->camera);
        for (struct known_view *view = NULL; (view = next_used(calibration, view));)
            view->camera = next++->camera;
        measure_calibration(calibration);
    }
    free(views.items);
    free(points.items);
    free(seen.items);
    return loss;
}

/* The threshold is wide, since the lens is still rough. */
static bool find_pose(struct camera *camera, const struct known_view *view, uint64_t seed)
{
    struct resection_settings settings = { 0.1 * MAX(camera->width, camera->height), seed, false };
    return resect_camera(camera, view->points.items, (int)view->points.count, &settings, NULL) > 0;
}

/* Returns whether some view has points that settle the lens by themselves. Otherwise a normal lens
 * is start enough, for wide and long ones too. */
static bool guess_lens(struct calibration *calibration)
{
    struct camera *camera = &calibration->camera;

    *camera = camera_with_fov(camera->width, camera->height, 45);
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        struct camera found = *camera;
        if (!camera_from_solid_points(&found, view->points.items, view->points.count))
            continue;
        if (isfinite(known_view_rms(view, &found))) {
            memcpy(camera->K, found.K, sizeof found.K);
            return true;
        }
        give_up_view(
            view,
            "its points lie behind the camera that fits them; are the world's axes left-handed?");
    }
    return false;
}

/* The pose from which a plane looks nearly the same: it leans the other way from the line of sight.
 */
static void flip_pose(struct known_view *view)
{
    const struct known_point *points = view->points.items;
    double middle[3] = { 0 }, spread[3][3] = { { 0 } }, sizes[3], axes[3][3], sight[3],
           mirrors[2][3][3];
    for (size_t i = 0; i < 3 * view->points.count; i++)
        middle[i % 3] += points[i / 3].position[i % 3] / (double)view->points.count;
    for (size_t i = 0; i < view->points.count; i++)
        for (int k = 0; k < 9; k++)
            spread[k / 3][k % 3] += (points[i].position[k / 3] - middle[k / 3]) *
                                    (points[i].position[k % 3] - middle[k % 3]);
    symmetric_eigen(sizes, (double *)axes, (double *)spread, 3);
    struct camera *camera = &view->camera;
    for (int k = 0; k < 3; k++)
        sight[k] = dot3(camera->R[k], middle) + camera->t[k];
    double distance = normalize3(sight);
    for (int k = 0; k < 9; k++) {
        mirrors[0][k / 3][k % 3] = (k % 4 == 0) - 2 * sight[k / 3] * sight[k % 3];
        mirrors[1][k / 3][k % 3] = (k % 4 == 0) - 2 * axes[2][k / 3] * axes[2][k % 3];
    }
    chain3x3(camera->R, mirrors[0], camera->R, mirrors[1]);
    for (int k = 0; k < 3; k++)
        camera->t[k] = distance * sight[k] - dot3(camera->R[k], middle);
}

/* A rough lens may have favoured that other pose. Returns whether any view now takes it. */
static bool improve_poses(struct calibration *calibration)
{
    struct calibration trial = *calibration;
    size_t bytes = trial.view_count * sizeof *trial.views;
    bool changed = false;
    trial.views = memcpy(xmalloc(bytes), calibration->views, bytes);
    for (struct known_view *view = NULL; (view = next_used(&trial, view));) {
        flip_pose(view);
        view->used = known_view_rms(view, &view->camera) <
                     FLIP_LIKENESS * trial.camera.width + 2 * view->rms;
    }
    adjust(&trial, &trial.camera, HOLD_LENS | ROUGH | KEEP_RESULT);
    for (int i = 0; i < trial.view_count; i++)
        if (trial.views[i].used && trial.views[i].rms < 0.95 * calibration->views[i].rms) {
            calibration->views[i] = trial.views[i];
            changed = true;
        }
    free(trial.views);
    return changed;
}

/* Those near the worst only, since one bad view drags the good ones along. */
static bool drop_misfits(struct calibration *calibration)
{
    float *errors = xcalloc(calibration->used, sizeof *errors), worst = 0;
    size_t count = 0;
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        errors[count++] = (float)view->rms;
        worst = fmaxf(worst, (float)view->rms);
    }
    double limit = fmax(fmax(3 * quantile_of(errors, count, 0.5), 0.5), worst / 2);
    free(errors);
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        if (view->rms > limit && count > 2)
            give_up_view(view, "its points miss by %.2g pixels, far more than the others'",
                         view->rms);
    }
    return worst > limit && count > 2;
}

/* Whether the distortion turns back before the picture's corners. */
static bool folds(const struct camera *camera)
{
    for (int corner = 0; corner < 4; corner++) {
        double pixel[2] = { corner & 1 ? camera->width - 1 : 0,
                            corner & 2 ? camera->height - 1 : 0 };
        lens_undistort(camera, pixel);
        if (isnan(pixel[0]))
            return true;
    }
    return false;
}

/* Where no point lay near the corners, k3 is free to go wild there. */
static void settle_model(struct calibration *calibration, int held)
{
    if (calibration->model != DISTORTION_AUTO || !folds(&calibration->camera))
        return;
    struct camera full = calibration->camera, simpler = full;
    double rms = calibration->rms;
    simpler.dist[4] = 0;
    calibration->model = DISTORTION_NO_K3;
    adjust(calibration, &simpler, held | KEEP_RESULT);
    if (folds(&calibration->camera) || calibration->rms > 1.05 * rms) {
        calibration->model = DISTORTION_FULL;
        adjust(calibration, &full, held | KEEP_RESULT);
    }
}

/* From how much worse the best fit is when the focal length is held a little off. */
static double focal_error(struct calibration *calibration, int held)
{
    struct camera probe = calibration->camera;
    double count = 0;
    for (struct known_view *view = NULL; (view = next_used(calibration, view));)
        count += (double)view->points.count;
    probe.K[0][0] *= 1 + FOCAL_PROBE;
    probe.K[1][1] *= 1 + FOCAL_PROBE;
    double best = calibration->rms * calibration->rms * count;
    double rise = adjust(calibration, &probe, held | HOLD_FOCAL | ROUGH) - best;
    double spare = 2 * count - 6 * calibration->used - 4 - distortion_terms(calibration->model);
    return rise > 0 && spare > 0 ? FOCAL_PROBE * fmax(sqrt(best / spare), LEAST_NOISE) / sqrt(rise)
                                 : INFINITY;
}

/* A general 3x4 matrix has skew, which a real camera lacks: it stays only if the points ask. */
static void settle_skew(struct calibration *calibration)
{
    struct camera skewed = calibration->camera, square = skewed;
    double rms = calibration->rms;
    square.K[0][1] = 0;
    adjust(calibration, &square, KEEP_RESULT);
    if (calibration->rms > 2 * rms + 1e-3)
        adjust(calibration, &skewed, KEEP_RESULT);
}

static void judge(struct calibration *calibration, int held)
{
    const struct camera *camera = &calibration->camera;
    if (!(calibration->rms < 0.01 * hypot(camera->width, camera->height)) || camera_fault(camera))
        fail_no_answer("no camera fits the points: the best misses by %.3g pixels",
                       calibration->rms);
    calibration->focal_error = focal_error(calibration, held);
    if (!(calibration->focal_error < 0.1))
        fail_no_answer("the views do not settle the focal length; add some with the board tilted "
                       "in other directions");
    if (calibration->focal_error > 0.01)
        warning("the focal length is only known to %.1f%%; add tilted views",
                100 * calibration->focal_error);
    if (held)
        warning("one view of a plane cannot give the principal point, which is put in the middle");
    if (folds(camera))
        warning("the distortion is not valid in the picture's corners; add views that reach them");
}

void calibrate(struct calibration *calibration)
{
    bool solid = guess_lens(calibration);
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        view->camera = calibration->camera;
        if (!find_pose(&view->camera, view, calibration->seed))
            give_up_view(view, "a pose needs four points that are not on a line");
    }
    measure_calibration(calibration);
    int held = !solid && calibration->used == 1 ? HOLD_CENTRE : 0;
    enum distortion_model model = calibration->model;
    if (model == DISTORTION_AUTO && calibration->used == 1)
        model = solid ? DISTORTION_NONE : DISTORTION_RADIAL;
    /* The higher terms would chase a poor start. */
    calibration->model = model == DISTORTION_NONE ? model : DISTORTION_K1;
    for (int round = 0; round == 0 || (round < 4 && improve_poses(calibration)); round++)
        adjust(calibration, &calibration->camera, (solid ? 0 : HOLD_CENTRE) | KEEP_RESULT | ROUGH);
    calibration->model = model;
    for (int round = 0;
         round == 0 || (round < 12 && (improve_poses(calibration) || drop_misfits(calibration)));
         round++)
        adjust(calibration, &calibration->camera, held | KEEP_RESULT);
    if (solid)
        settle_skew(calibration);
    settle_model(calibration, held);
    judge(calibration, held);
    identity3x3(calibration->camera.R);
    memset(calibration->camera.t, 0, sizeof calibration->camera.t);
}
