/* Placing further views by the points that they see. */
#include "recon/sfm_model.h"

#include "base/progress.h"
#include "base/random.h"
#include "base/threads.h"
#include "geometry/triangulate.h"
#include "recon/resection.h"

#include <math.h>

enum { LEAST_SUPPORT = 12 };
#define GROWTH_BETWEEN_ADJUSTMENTS 1.3

struct evidence {
    LIST(struct known_point) points;
    int *last_point; /* that each of the view's keypoints was listed with, plus 1 */
    int parent, parent_support;
};

static struct evidence no_evidence(const struct sfm_model *model, int view)
{
    size_t count = model_input(model, view)->photo.point_count;
    return (struct evidence){ .last_point = xcalloc(count + 1, sizeof(int)), .parent = -1 };
}

static void evidence_free(struct evidence *evidence)
{
    free(evidence->points.items);
    free(evidence->last_point);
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
        if (point < 0 || evidence->last_point[own])
            continue;
        evidence->last_point[own] = point + 1;
        const struct keypoint *seen = &model_input(model, view)->photo.points[own];
        const double *at = model->points.items[point].position;
        *LIST_ADD(evidence->points) =
            (struct known_point){ { at[0], at[1], at[2] }, { seen->x, seen->y } };
    }
    if (support > evidence->parent_support) {
        evidence->parent = other;
        evidence->parent_support = support;
    }
}

static struct evidence find_evidence(const struct sfm_model *model, int view)
{
    struct evidence evidence = no_evidence(model, view);
    FOR_BUCKET (index, model->graph->links_of, view)
        add_evidence(&evidence, model, model_link(model, *index), view);
    return evidence;
}

/* Starts the camera from what is known of its lens. False if its focal length is still to find. */
static bool inherit_lens(struct camera *camera, const struct sfm_model *model, int view, int parent)
{
    const struct sfm_view *input = model_input(model, view);
    if (input->lens_known)
        return true;
    for (int i = -1; i < model->graph->view_count; i++) {
        int other = i < 0 ? parent : i;
        if (model->views[other].placed && model_input(model, other)->key &&
            (i < 0 ? !input->key || !model->views[other].own_lens
                   : !model->views[other].own_lens) &&
            model_input(model, other)->lens == input->lens) {
            memcpy(camera->K, model->views[other].camera.K, sizeof camera->K);
            memcpy(camera->dist, model->views[other].camera.dist, sizeof camera->dist);
            return !model->own_lenses && !model->views[other].own_lens;
        }
    }
    return false;
}

static bool locate(struct sfm_model *model, int view, const struct evidence *evidence)
{
    const struct sfm_view *input = model_input(model, view);
    int count = (int)evidence->points.count;
    if (count < LEAST_SUPPORT)
        return false;
    struct camera camera = input->camera;
    struct resection_settings settings = { (input->key ? 1.5 : 0.75) * MOST_ERROR *
                                               input->photo.pixel,
                                           random_key(model->graph->sfm->settings.seed, view),
                                           !inherit_lens(&camera, model, view, evidence->parent) };
    int inliers = resect_camera(&camera, evidence->points.items, count, &settings, NULL);
    if (inliers < LEAST_SUPPORT || (inliers < 0.3 * count && inliers < 10 * LEAST_SUPPORT))
        return false;
    model->views[view].camera = camera;
    model->views[view].parent = evidence->parent;
    return true;
}

/* The view with the most to go by, or -1. */
static int choose_view(struct sfm_model *model)
{
    int best = -1, most = LEAST_SUPPORT - 1;
    for (int view = 0; view < model->graph->view_count; view++) {
        struct model_view *own = &model->views[view];
        if (own->placed || own->barred || !model_input(model, view)->key)
            continue;
        if (own->support < 0) {
            struct evidence evidence = find_evidence(model, view);
            own->support = (int)evidence.points.count;
            evidence_free(&evidence);
        }
        if (own->support > most && own->support > 1.2 * own->failed_at) {
            best = view;
            most = own->support;
        }
    }
    return best;
}

static bool place_key(struct sfm_model *model, int view)
{
    struct evidence evidence = find_evidence(model, view);
    struct model_view *own = &model->views[view];
    own->placed = locate(model, view, &evidence);
    own->failed_at = own->placed ? 0 : own->support;
    evidence_free(&evidence);
    if (!own->placed)
        return false;
    model->placed_count++;
    sfm_weave(model, view, MOST_ERROR);
    FOR_BUCKET (index, model->graph->links_of, view)
        for (int side = 0; side < 2; side++)
            model->views[model_link(model, *index)->views[side]].support = -1;
    return true;
}

static void adjust_all(struct sfm_model *model)
{
    sfm_adjust(model, ADJUST_ROUGHLY);
    sfm_prune(model, MOST_ERROR);
    sfm_weave(model, -1, MOST_ERROR);
    for (int view = 0; view < model->graph->view_count; view++)
        model->views[view].support = -1;
}

void sfm_grow(struct sfm_model *model)
{
    int adjusted_at = model->placed_count;
    for (int view = 0; view < model->graph->view_count; view++) {
        model->views[view].support = -1;
        model->views[view].failed_at = 0;
    }
    for (;;) {
        int view = choose_view(model);
        progress_report((double)model->placed_count / model->graph->view_count);
        if (view >= 0 && !place_key(model, view))
            continue;
        if (view < 0 && adjusted_at == model->placed_count)
            return;
        if (view >= 0 && model->placed_count < GROWTH_BETWEEN_ADJUSTMENTS * adjusted_at) {
            sfm_adjust_around(model, view);
            continue;
        }
        adjust_all(model);
        adjusted_at = model->placed_count;
        for (int other = 0; other < model->graph->view_count; other++)
            model->views[other].failed_at = 0;
    }
}

static double fit_of(const struct camera *camera, const struct known_point *points, int count,
                     double noise)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double error = reprojection_error(camera, points[i].position, points[i].pixel) / noise;
        sum += 4 / (4 + error * error);
    }
    return sum;
}

struct refocusing {
    struct sfm_model *model;
    const struct sfm_model *freed;
};

/* Adjustment finds a small change of focal length, and a fresh search a large one. */
static void refocus_view(void *context, int view)
{
    enum { SAMPLES = 200 };
    const struct refocusing *job = context;
    struct sfm_model *model = job->model;
    const struct sfm_view *input = model_input(model, view);
    struct model_view *own = &model->views[view];
    if (!own->placed || input->lens_known)
        return;
    struct evidence evidence = find_evidence(model, view);
    struct known_point points[SAMPLES];
    int count = MIN((int)evidence.points.count, SAMPLES);
    for (int i = 0; i < count; i++)
        points[i] = evidence.points.items[i * evidence.points.count / count];
    struct camera camera = own->camera;
    double noise = model->noise * input->photo.pixel;
    resect_camera(&camera, points, count,
                  &(struct resection_settings){ fmax(6 * noise, 1), 0, true }, NULL);
    count = (int)evidence.points.count;
    double before = fit_of(&own->camera, evidence.points.items, count, noise);
    own->own_lens =
        fit_of(&camera, evidence.points.items, count, noise) > 1.05 * before + sqrt(before);
    if (own->own_lens)
        own->camera = camera;
    evidence_free(&evidence);
    evidence = find_evidence(job->freed, view);
    double after = fit_of(&job->freed->views[view].camera, evidence.points.items,
                          (int)evidence.points.count, noise);
    own->own_lens |= after > 1.02 * before + sqrt(before);
    evidence_free(&evidence);
}

int sfm_refocus(struct sfm_model *model, const struct sfm_model *freed)
{
    parallel_for(model->graph->view_count, refocus_view, &(struct refocusing){ model, freed });
    int count = 0;
    for (int view = 0; view < model->graph->view_count; view++)
        count += model->views[view].own_lens;
    return count;
}

static void place_frame(void *context, int index)
{
    struct sfm_model *model = context;
    const struct sfm_link *links = model->graph->sfm->frame_links.items + 2 * index;
    int view = links->views[1];
    struct evidence evidence = no_evidence(model, view);
    for (int i = 0; i < 2; i++)
        add_evidence(&evidence, model, &links[i], view);
    locate(model, view, &evidence);
    evidence_free(&evidence);
}

void sfm_place_frames(struct sfm_model *model)
{
    parallel_for((int)(model->graph->sfm->frame_links.count / 2), place_frame, model);
    for (int view = 0; view < model->graph->view_count; view++)
        model->views[view].placed |= model->views[view].parent >= 0;
}
