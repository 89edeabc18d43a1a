/* Two views do not show the focal length, and may fit a flat or distant scene in two ways. So each
 * reading of the first pair is grown by a few views, which tell them apart. */
#include "recon/sfm_model.h"

#include "base/threads.h"
#include "math/matrix3.h"
#include "math/ranking.h"

#include <limits.h>

enum {
    TRIAL_VIEWS = 4,
    TRIAL_MATCHES = 400,
    LEAST_POINTS = 16,
    PAIRS_TRIED = 12,
    MOST_TRIALS = 1500
};

static const double FOCAL_GUESSES[] = { 1, 0.5, 2.2, 5 }; /* times the usual one */

struct trial {
    struct sfm_model model;
    double score;
};

struct seeding {
    const struct sfm_graph *graph;
    const struct sfm_link *link;
    bool own_lenses;
    bool *joins; /* by view: the same few for each trial, so that scores compare */
    struct trial trials[COUNT(FOCAL_GUESSES)][2];
};

static void grow_trial(struct trial *trial, const struct sfm_link *link, const struct pose *pose)
{
    struct sfm_model *model = &trial->model;
    struct model_view *second = &model->views[link->views[1]];
    memcpy(second->camera.R, pose->R, sizeof pose->R);
    memcpy(second->camera.t, pose->t, sizeof pose->t);
    second->parent = link->views[0];
    second->placed = model->views[link->views[0]].placed = true;
    model->placed_count = 2;
    sfm_weave_link(model, link, 1.5 * MOST_ERROR);
    sfm_adjust(model, ADJUST_ROUGHLY);
    sfm_prune(model, MOST_ERROR);
    if (model->points.count < (size_t)MAX(LEAST_POINTS, MIN(link->inliers, TRIAL_MATCHES) / 4))
        return;
    sfm_grow(model);
    trial->score = sfm_score(model, 1);
}

static void try_focal(void *context, int guess)
{
    struct seeding *job = context;
    const struct sfm_link *link = job->link;
    const struct sfm *sfm = job->graph->sfm;
    struct camera cameras[2];
    for (int side = 0; side < 2; side++) {
        const struct sfm_view *view = &sfm->views.items[link->views[side]];
        cameras[side] = view->camera;
        for (int i = 0; i < 2 && focal_is_guess(view); i++)
            cameras[side].K[i][i] *= FOCAL_GUESSES[guess];
    }
    struct point_pair *pixels = sfm_link_pixels(sfm, link);
    struct fit_settings settings = {
        MODEL_ESSENTIAL,    2 * sfm->views.items[link->views[0]].photo.pixel,
        LEAST_LINK,         MOST_TRIALS,
        sfm->settings.seed, .cameras = { &cameras[0], &cameras[1] }
    };
    struct fit fits[2];
    for (int reading = 0; reading < 2; reading++) {
        fits[reading] = fit_model(pixels, link->inliers, &settings, NULL);
        if (fits[reading].inliers < LEAST_LINK ||
            (double)fits[reading].inliers < 0.8 * (double)fits->inliers)
            break;
        struct trial *trial = &job->trials[guess][reading];
        trial->model = sfm_model_new(job->graph, job->own_lenses);
        trial->model.uses_late_links = link->late;
        trial->model.strongest = (int)((double)sfm->views.items[link->views[0]].photo.point_count *
                                       TRIAL_MATCHES / link->inliers);
        trial->model.least_angle = TINY_ANGLE; /* or the reading with the widest angles would win */
        for (int view = 0; view < job->graph->view_count; view++)
            trial->model.views[view].barred = !job->joins[view];
        for (int side = 0; side < 2; side++)
            trial->model.views[link->views[side]].camera = cameras[side];
        grow_trial(trial, link, &fits[reading].pose);
        settings.shunned = fits->pose.t;
    }
    free(pixels);
}

/* Greedily, the views that share most with all that were chosen before. */
static bool *choose_company(const struct sfm_graph *graph, const struct sfm_link *seed)
{
    bool *joins = xcalloc(graph->view_count, sizeof *joins);
    float *shared = xcalloc(graph->view_count, sizeof *shared);
    for (int count = 0, view; count < TRIAL_VIEWS; count++) {
        if (count < 2)
            view = seed->views[count];
        else if (!highest_scores(&view, 1, shared, graph->view_count))
            break;
        joins[view] = true;
        shared[view] = -INFINITY;
        FOR_BUCKET (index, graph->links_of, view) {
            const struct sfm_link *link = &graph->sfm->links.items[*index];
            if (!link->late || seed->late)
                shared[link->views[link->views[0] == view]] +=
                    sqrtf((float)(link->inliers * fmin(link->parallax + 0.1, 4)));
        }
    }
    free(shared);
    return joins;
}

/* Many matches, seen from far enough apart, with third views at hand. */
static double seed_worth(const struct sfm_graph *graph, const struct sfm_link *link)
{
    const struct photo *photo = &graph->sfm->views.items[link->views[0]].photo;
    double diagonal = hypot(photo->width, photo->height) / photo->pixel;
    int company = MIN(bucket_size(&graph->links_of, link->views[0]),
                      bucket_size(&graph->links_of, link->views[1]));
    if (link->parallax < fmin(1.5, 0.003 * diagonal))
        return 0;
    return link->inliers * fmin(link->parallax / (0.015 * diagonal), 1) * MIN(company, 4) *
           (link->late ? 0.1 : 1);
}

struct sfm_model sfm_seed(const struct sfm_graph *graph, bool own_lenses, bool *spent_links)
{
    const struct sfm *sfm = graph->sfm;
    struct trial best = { sfm_model_new(graph, own_lenses), 0 };
    for (int pair = 0; pair < PAIRS_TRIED && !(best.score > 0); pair++) {
        struct seeding job = { .graph = graph, .own_lenses = own_lenses };
        double most = 0;
        for (size_t i = 0; i < sfm->links.count; i++)
            if (!spent_links[i] && seed_worth(graph, &sfm->links.items[i]) > most) {
                job.link = &sfm->links.items[i];
                most = seed_worth(graph, job.link);
            }
        if (!job.link)
            break;
        spent_links[job.link - sfm->links.items] = true;
        bool guesses = focal_is_guess(&sfm->views.items[job.link->views[0]]) ||
                       focal_is_guess(&sfm->views.items[job.link->views[1]]);
        job.joins = choose_company(graph, job.link);
        parallel_for(guesses ? COUNT(FOCAL_GUESSES) : 1, try_focal, &job);
        free(job.joins);
        for (int i = 0; i < 2 * COUNT(FOCAL_GUESSES); i++) {
            struct trial *trial = &job.trials[i / 2][i % 2];
            if (trial->score > 1.002 * best.score) {
                sfm_model_replace(&best.model, trial->model);
                best.score = trial->score;
            } else {
                sfm_model_free(&trial->model);
            }
        }
    }
    best.model.least_angle = USUAL_LEAST_ANGLE;
    for (int view = 0; view < graph->view_count; view++)
        best.model.views[view].barred = false;
    best.model.strongest = INT_MAX;
    sfm_weave(&best.model, -1, MOST_ERROR);
    return best.model;
}
