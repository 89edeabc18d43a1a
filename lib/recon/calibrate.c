#include "recon/calibrate.h"

#include "base/fail.h"
#include "geometry/lens.h"
#include "geometry/triangulate.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/bundle.h"

#include <stdarg.h>

enum { FOCAL_VOTES = 9 };
#define FOCAL_PROBE 0.05
#define LEAST_NOISE 0.03 /* pixels; exact points would make any view seem to settle the lens */

void give_up_view(struct known_view *view, const char *format, ...)
{
    char reason[200], *label = known_view_label(view);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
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
enum { HOLD_FOCAL = 1, HOLD_CENTRE = 2, KEEP_RESULT = 4 };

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
    double loss = bundle_adjust(&(struct bundle){
        views.items, &lens, points.items, seen.items, (int)views.count, 1, (int)points.count,
        (int)seen.count, .max_steps = 200, .tolerance = 1e-8 });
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
static bool find_pose(struct camera *camera, const struct known_view *view, uint64_t seed,
                      bool free_focal)
{
    struct resection_settings settings = { 0.1 * MAX(camera->width, camera->height), seed,
                                           free_focal };
    return resect_camera(camera, view->points.items, (int)view->points.count, &settings, NULL) > 0;
}

/* Returns whether some view has points that settle the lens by themselves. */
static bool guess_lens(struct calibration *calibration)
{
    struct camera *camera = &calibration->camera;
    float focals[FOCAL_VOTES];
    size_t votes = 0;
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
    for (int i = 0; i < calibration->view_count;
         i += divide_up(calibration->view_count, FOCAL_VOTES)) {
        struct camera found = *camera;
        if (calibration->views[i].used &&
            find_pose(&found, &calibration->views[i], calibration->seed, true))
            focals[votes++] = (float)found.K[0][0];
    }
    if (votes)
        camera->K[0][0] = camera->K[1][1] = quantile_of(focals, votes, 0.5);
    return false;
}

/* A plane has a second pose that looks nearly the same, which a rough lens may have favoured. */
static bool improve_poses(struct calibration *calibration)
{
    bool changed = false;
    for (struct known_view *view = NULL; (view = next_used(calibration, view));) {
        struct camera other = view->camera;
        if (view->rms > 0.9 * calibration->rms &&
            find_pose(&other, view, calibration->seed, false) &&
            known_view_rms(view, &other) < 0.9 * view->rms) {
            view->camera = other;
            changed = true;
        }
    }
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
    double rise = adjust(calibration, &probe, held | HOLD_FOCAL) - best;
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
        if (!find_pose(&view->camera, view, calibration->seed, false))
            give_up_view(view, "a pose needs four points that are not on a line");
    }
    measure_calibration(calibration);
    int held = !solid && calibration->used == 1 ? HOLD_CENTRE : 0;
    enum distortion_model model = calibration->model;
    if (model == DISTORTION_AUTO && calibration->used == 1)
        model = solid ? DISTORTION_NONE : DISTORTION_RADIAL;
    /* The higher terms would chase a poor start. */
    calibration->model = model == DISTORTION_NONE ? model : DISTORTION_K1;
    adjust(calibration, &calibration->camera, (solid ? 0 : HOLD_CENTRE) | KEEP_RESULT);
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
