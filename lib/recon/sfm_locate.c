#include "recon/sfm_locate.h"

#include "base/random.h"
#include "geometry/triangulate.h"
#include "math/matrix3.h"

static struct evidence no_evidence(const struct sfm_model *model, int view)
{
    size_t count = model_input(model, view)->photo.point_count;
    return (struct evidence){ .listed = xcalloc(count + 1, sizeof(bool)) };
}

void sfm_evidence_free(struct evidence *evidence)
{
    free(evidence->points.items);
    free(evidence->listed);
}

static void add_evidence(struct evidence *evidence, const struct sfm_model *model,
                         const struct sfm_link *link, int view)
{
    int side = link->views[1] == view, other = link->views[!side], support = 0;
    if (!model->views[other].placed || (link->late && !model->uses_late_links))
        return;
    for (int i = 0; i < link->inliers; i++) {
        int point = model->point_of[link_feature(model, link, i, !side)];
        int own = link->matches.pairs[i][side];
        support += point >= 0;
        if (point < 0 || evidence->listed[own])
            continue;
        evidence->listed[own] = true;
        const struct keypoint *seen = &model_input(model, view)->photo.points[own];
        const double *at = model->points.items[point].position;
        *LIST_ADD(evidence->points) =
            (struct known_point){ { at[0], at[1], at[2] }, { seen->x, seen->y } };
    }
    if (support > evidence->link_support) {
        evidence->link = link;
        evidence->link_support = support;
    }
}

struct evidence sfm_evidence(const struct sfm_model *model, int view)
{
    struct evidence evidence = no_evidence(model, view);
    FOR_BUCKET (index, model->graph->links_of, view)
        add_evidence(&evidence, model, model_link(model, *index), view);
    return evidence;
}

struct evidence sfm_frame_evidence(const struct sfm_model *model, const struct sfm_link links[2])
{
    struct evidence evidence = no_evidence(model, links->views[1]);
    for (int i = 0; i < 2; i++)
        add_evidence(&evidence, model, &links[i], links->views[1]);
    return evidence;
}

/* Starts the camera from what is known of its lens. False if its focal length is still to find. */
static bool inherit_lens(struct camera *camera, const struct sfm_model *model, int view, int parent)
{
    const struct sfm_view *input = model_input(model, view);
    if (input->lens_known)
        return true;
    for (int i = -1; i < model->graph->view_count; i++) {
        const struct model_view *other = &model->views[i < 0 ? parent : i];
        const struct sfm_view *its_input = model_input(model, i < 0 ? parent : i);
        if (other->placed && its_input->key && its_input->lens == input->lens && !other->own_lens) {
            memcpy(camera->K, other->camera.K, sizeof camera->K);
            memcpy(camera->dist, other->camera.dist, sizeof camera->dist);
            return !model->own_lenses && (input->key || !model->views[parent].own_lens);
        }
    }
    return false;
}

/* Tries the length of the step from `base` that each point asks for. Returns how many agree. */
static int find_step_length(struct camera *camera, const struct camera *base,
                            const struct pose *step, const struct evidence *evidence,
                            double threshold)
{
    const struct known_point *points = evidence->points.items,
                             *end = points + evidence->points.count;
    struct camera trial = *camera;
    int most = 0;
    multiply3x3(trial.R, step->R, base->R);
    for (const struct known_point *known = points; known < end; known++) {
        double ray[3], unmoved[3], miss[3], gain[3];
        pixel_ray(camera, known->pixel, ray);
        for (int i = 0; i < 3; i++)
            unmoved[i] = dot3(trial.R[i], known->position) + dot3(step->R[i], base->t);
        cross3(miss, unmoved, ray);
        cross3(gain, step->t, ray);
        double length = -dot3(miss, gain) / dot3(gain, gain);
        for (int i = 0; i < 3; i++)
            trial.t[i] = dot3(step->R[i], base->t) + length * step->t[i];
        int agreeing = 0;
        for (const struct known_point *other = points; other < end && length > 0; other++)
            agreeing += reprojection_error(&trial, other->position, other->pixel) < threshold;
        if (agreeing > most) {
            most = agreeing;
            *camera = trial;
        }
    }
    return most;
}

/* Where few points are seen three times, the matches with one view give the turn and the direction
 * of the step, and the points need give only its length. */
static bool locate_by_pair(struct camera *camera, const struct sfm_model *model, int view,
                           const struct evidence *evidence, double threshold)
{
    const struct sfm_link *link = evidence->link;
    bool backwards = link->views[0] == view;
    const struct camera *base = &model->views[link->views[backwards]].camera;
    struct point_pair *pixels = sfm_link_pixels(model->graph->sfm, link);
    for (struct point_pair *p = pixels; backwards && p < pixels + link->inliers; p++)
        *p = (struct point_pair){ p->x2, p->y2, p->x1, p->y1 };
    struct fit fit = fit_model(pixels, link->inliers,
                               &(struct fit_settings){ MODEL_ESSENTIAL, threshold / 2, LEAST_LINK,
                                                       1000, .cameras = { base, camera } },
                               NULL);
    free(pixels);
    if ((double)fit.inliers < fmax(0.8 * link->inliers, 2 * LEAST_LINK))
        return false;
    return find_step_length(camera, base, &fit.pose, evidence, threshold) >=
           fmax(LEAST_SCALE_SUPPORT, 0.7 * (double)evidence->points.count);
}

bool sfm_locate(struct sfm_model *model, int view, const struct evidence *evidence)
{
    const struct sfm_view *input = model_input(model, view);
    int count = (int)evidence->points.count;
    if (count < LEAST_SCALE_SUPPORT)
        return false;
    int parent = evidence->link->views[evidence->link->views[0] == view];
    struct camera camera = input->camera;
    struct resection_settings settings = { (input->key ? 1.5 : 0.75) * MOST_ERROR *
                                               input->photo.pixel,
                                           random_key(model->graph->sfm->settings.seed, view),
                                           !inherit_lens(&camera, model, view, parent) };
    int inliers = count < LEAST_SUPPORT
                      ? 0
                      : resect_camera(&camera, evidence->points.items, count, &settings, NULL);
    bool found =
        inliers >= LEAST_SUPPORT && (inliers >= 0.3 * count || inliers >= 10 * LEAST_SUPPORT);
    if (!found && count < 2 * LEAST_SUPPORT && evidence->link->sure && !settings.free_focal)
        found = locate_by_pair(&camera, model, view, evidence, settings.threshold / 2);
    if (found) {
        model->views[view].camera = camera;
        model->views[view].parent = parent;
    }
    return found;
}
