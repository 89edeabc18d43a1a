#include "base/first_frame.h"
#include "recon/sfm_model.h"

#include "base/fail.h"

#include <math.h>

enum { ATTEMPTS = 4, LOOP_ROUNDS = 3, FEW_VIEWS = 5 };
#define ZOOM_GAIN 1.04  /* how much better all views must fit with their own focal lengths */
#define GUESS_GAIN 1.03 /* and without the stated one, for that to be overruled */

static bool same_lens(const struct sfm_view *a, const struct sfm_view *b)
{
    return !a->lens_known && !b->lens_known && a->photo.width == b->photo.width &&
           a->photo.height == b->photo.height;
}

static void state_focal(struct sfm_view *view, double focal)
{
    view->stated_focal = focal;
    if (!view->lens_known)
        view->camera.K[0][0] = view->camera.K[1][1] =
            focal > 0 ? focal : 0.9 * hypot(view->photo.width, view->photo.height);
}

/* Views of one size and stated focal length share a lens. */
static void group_lenses(struct sfm *sfm)
{
    struct sfm_view *views = sfm->views.items;
    bool shared = sfm->settings.lens == SFM_LENS_SHARED;
    for (int v = 0; v < (int)sfm->views.count; v++) {
        struct sfm_view *view = &views[v];
        view->lens = view->lens_known ? v : 0;
        while (view->lens < v &&
               !(same_lens(view, &views[view->lens]) &&
                 (shared || view->stated_focal == views[view->lens].stated_focal)))
            view->lens++;
        state_focal(view, views[view->lens].stated_focal);
    }
}

static struct sfm_graph graph_new(struct sfm *sfm)
{
    struct sfm_graph graph = { .sfm = sfm, .view_count = (int)sfm->views.count };
    for (int v = 0; v < graph.view_count; v++) {
        sfm->views.items[v].first = graph.feature_count;
        if (sfm->views.items[v].key) /* only these join tracks */
            graph.feature_count += sfm->views.items[v].photo.point_count;
    }
    graph.view_of = xmalloc(graph.feature_count * sizeof(int));
    for (int v = 0; v < graph.view_count; v++)
        for (int i = 0; sfm->views.items[v].key && i < sfm->views.items[v].photo.point_count; i++)
            graph.view_of[sfm->views.items[v].first + i] = v;
    int(*ends)[2] = xcalloc(2 * sfm->links.count + 1, sizeof *ends);
    for (size_t i = 0; i < 2 * sfm->links.count; i++) {
        ends[i][0] = sfm->links.items[i / 2].views[i % 2];
        ends[i][1] = (int)(i / 2);
    }
    graph.links_of = buckets_of_pairs(ends, 2 * sfm->links.count, graph.view_count);
    free(ends);
    return graph;
}

/* How many links lead from the model to a view outside it, and how many lie wholly outside. */
static void count_loose_links(const struct sfm_model *model, int loose[2])
{
    loose[0] = loose[1] = 0;
    for (size_t i = 0; i < model->graph->sfm->links.count; i++) {
        const int *ends = model_link(model, (int)i)->views;
        int placed = model->views[ends[0]].placed + model->views[ends[1]].placed;
        loose[0] += placed == 1;
        loose[1] += placed == 0;
    }
}

static void complete(struct sfm_model *model)
{
    sfm_grow(model);
    model->uses_late_links = true;
    for (int round = 0; round < LOOP_ROUNDS; round++) {
        int before = model->placed_count;
        sfm_weave(model, -1, MOST_ERROR);
        bool closed = sfm_close_loops(model);
        sfm_grow(model);
        if (!closed && model->placed_count == before)
            break;
    }
}

static bool is_better(const struct sfm_model *model, const struct sfm_model *rival)
{
    return model->placed_count != rival->placed_count ? model->placed_count > rival->placed_count
                                                      : sfm_score(model, 1) > sfm_score(rival, 1);
}

/* Starts again elsewhere while much is left out. */
static struct sfm_model reconstruct(const struct sfm_graph *graph, bool own_lenses)
{
    size_t link_count = graph->sfm->links.count;
    bool *spent = xcalloc(link_count + 1, sizeof *spent);
    struct sfm_model best = sfm_model_new(graph, own_lenses);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct sfm_model model = sfm_seed(graph, own_lenses, spent);
        if (!model.placed_count) {
            sfm_model_free(&model);
            break;
        }
        complete(&model);
        int loose[2];
        count_loose_links(&model, loose);
        for (size_t i = 0; i < link_count && loose[1]; i++)
            spent[i] |= link_in_use(&model, model_link(&model, (int)i));
        if (is_better(&model, &best))
            sfm_model_replace(&best, model);
        else
            sfm_model_free(&model);
        count_loose_links(&best, loose);
        if ((size_t)(loose[0] + loose[1]) * 10 <= link_count)
            break;
    }
    free(spent);
    return best;
}

static void polish(struct sfm_model *model)
{
    sfm_prune(model, MOST_ERROR);
    sfm_adjust(model, ADJUST_FINELY);
    double most_error = fmin(fmax(8 * model->noise, 1), MOST_ERROR);
    sfm_prune(model, most_error);
    sfm_weave(model, -1, most_error);
    sfm_adjust(model, ADJUST_FINELY);
    sfm_prune(model, most_error);
}

/* More freedom always fits a little better; a zoom shows in far more. */
static bool shows_zoom(const struct sfm_model *own, const struct sfm_model *shared)
{
    if (own->placed_count != shared->placed_count)
        return own->placed_count > shared->placed_count;
    return sfm_score(own, 2 * shared->noise) > ZOOM_GAIN * sfm_score(shared, 2 * shared->noise);
}

static void allow_for_zoom(struct sfm_model *model)
{
    struct sfm_model freed = sfm_model_copy(model);
    freed.own_lenses = true;
    sfm_grow(&freed);
    sfm_adjust(&freed, ADJUST_FINELY);
    if (freed.placed_count > 2 && shows_zoom(&freed, model)) {
        /* A wrong lens has bent everything, so start again. */
        struct sfm_model rival = reconstruct(model->graph, true);
        if (rival.placed_count)
            polish(&rival);
        if (shows_zoom(&rival, model))
            sfm_model_replace(model, rival);
        else
            sfm_model_free(&rival);
    }
    if (!model->own_lenses && sfm_refocus(model, &freed)) {
        sfm_prune(model, MOST_ERROR);
        sfm_weave(model, -1, MOST_ERROR);
        sfm_adjust(model, ADJUST_ROUGHLY);
        polish(model);
    }
    sfm_model_free(&freed);
}

static struct sfm_model best_model(const struct sfm_graph *graph)
{
    int lens = graph->sfm->settings.lens;
    struct sfm_model model = reconstruct(graph, lens == SFM_LENS_EACH);
    if (!model.placed_count)
        return model;
    polish(&model);
    bool shares = false;
    for (int view = 0; view < graph->view_count; view++)
        shares |= model_input(&model, view)->lens != view;
    if (shares && lens == SFM_LENS_AUTO)
        allow_for_zoom(&model);
    return model;
}

/* The first placed view whose focal length is over `factor` from the stated one, or -1. */
static int strayed_view(const struct sfm_model *model, const double *stated, double factor)
{
    for (int view = 0; view < model->graph->view_count; view++)
        if (model->views[view].placed && stated[view] > 0 &&
            fabs(log(model->views[view].camera.K[0][0] / stated[view])) > log(factor))
            return view;
    return -1;
}

/* A badly stated focal length bends the model, and adjustment does not undo that. Many views at
 * least pull away from it; few may not. */
static void question_stated_focals(struct sfm *sfm, struct sfm_model *model)
{
    struct sfm_view *views = sfm->views.items;
    double *stated = xcalloc(sfm->views.count, sizeof *stated);
    bool any = false;
    for (size_t v = 0; v < sfm->views.count; v++) {
        stated[v] = views[v].lens_known ? 0 : views[v].stated_focal;
        any |= stated[v] > 0;
    }
    if (any && (model->placed_count <= FEW_VIEWS || strayed_view(model, stated, 1.1) >= 0)) {
        for (size_t v = 0; v < sfm->views.count; v++)
            state_focal(&views[v], 0);
        struct sfm_model rival = best_model(model->graph);
        double fair = 2 * fmin(model->noise, rival.noise);
        int view = strayed_view(&rival, stated, 1.15);
        if (view >= 0 && rival.placed_count >= model->placed_count &&
            sfm_score(&rival, fair) > GUESS_GAIN * sfm_score(model, fair)) {
            warning("the stated focal length of %.0f pixels is ignored: the images fit %.0f better",
                    stated[view], rival.views[view].camera.K[0][0]);
            sfm_model_replace(model, rival);
        } else {
            sfm_model_free(&rival);
            for (size_t v = 0; v < sfm->views.count; v++)
                state_focal(&views[v], stated[v]);
        }
    }
    free(stated);
}

static _Noreturn void explain_failure(const struct sfm *sfm)
{
    if (sfm->views.count < 2)
        fail_no_answer("one image shows no motion; give two or more");
    size_t sure = 0;
    for (size_t i = 0; i < sfm->links.count; i++)
        sure += sfm->links.items[i].sure;
    if (!sure)
        fail_no_answer("no two images show the same scene, or they have too little texture");
    fail_no_answer("the images show too little parallax, as when the camera only turns (imgstitch "
                   "joins those); a flat scene seen straight on needs --focal");
}

static const char *fault_of(const struct sfm_model *model, int view)
{
    const struct sfm_view *input = model_input(model, view);
    if (input->photo.point_count < LEAST_LINK)
        return "it has too little texture";
    FOR_BUCKET (index, model->graph->links_of, view) {
        const int *ends = model_link(model, *index)->views;
        if (model->views[ends[0]].placed || model->views[ends[1]].placed)
            return "too few of its matches have a depth and agree on a pose";
    }
    return input->key && !bucket_size(&model->graph->links_of, view)
               ? "it matches no other image"
               : "it matches only images that are not placed";
}

static struct mesh points_of(const struct sfm_model *model)
{
    struct mesh cloud = mesh_alloc(model->points.count, 0);
    mesh_alloc_colors(&cloud);
    for (int i = 0; i < 3 && model->prior_sigma > 0 && cloud.vertex_count; i++)
        cloud.origin[i] =
            1024 * trunc(model->points.items->position[i] / 1024); /* map coordinates */
    for (size_t p = 0; p < cloud.vertex_count; p++) {
        const struct model_point *point = &model->points.items[p];
        for (int i = 0; i < 3; i++) {
            int sum = 0;
            for (int f = point->first; f >= 0; f = model->next[f])
                sum += model_keypoint(model, f)->color[i];
            cloud.colors[p][i] = (float)sum / (float)(point->length * UINT8_MAX);
            cloud.positions[p][i] = (float)(point->position[i] - cloud.origin[i]);
        }
    }
    mesh_find_bounds(&cloud);
    return cloud;
}

void sfm_solve(struct sfm *sfm)
{
    group_lenses(sfm);
    sfm_settle_keys(sfm);
    sfm_link_keys(sfm);
    struct sfm_graph graph = graph_new(sfm);
    struct sfm_model model = best_model(&graph);
    if (model.placed_count)
        question_stated_focals(sfm, &model);
    if (!model.placed_count || model.points.count < LEAST_LINK)
        explain_failure(sfm);
    sfm_stand_up(&model);
    sfm_place_frames(&model);
    if (sfm_align_to_priors(&model)) {
        sfm_adjust(&model, ADJUST_FINELY);
        sfm_place_frames(&model);
    }
    sfm_judge(&model);
    for (int view = 0; view < graph.view_count; view++) {
        sfm->views.items[view].camera = model.views[view].camera;
        sfm->views.items[view].fault = model.views[view].placed ? NULL : fault_of(&model, view);
    }
    sfm->cloud = points_of(&model);
    sfm->point_of = model.point_of;
    model.point_of = NULL;
    sfm_model_free(&model);
    free(graph.view_of);
    buckets_free(&graph.links_of);
}

void sfm_write_tracks(const struct sfm *sfm, struct output *out, enum table_format format)
{
    static const char *const columns[] = { "image", "point", "x", "y", "depth", NULL };
    struct table_writer table = table_begin(out, format, columns);
    for (size_t v = 0; v < sfm->views.count; v++) {
        const struct sfm_view *view = &sfm->views.items[v];
        for (int i = 0; view->key && i < view->photo.point_count; i++) {
            int point = sfm->point_of[view->first + i];
            if (point < 0)
                continue;
            double depth = view->camera.t[2];
            for (int k = 0; k < 3; k++)
                depth +=
                    view->camera.R[2][k] * (sfm->cloud.origin[k] + sfm->cloud.positions[point][k]);
            table_put_image(&table, view->camera.name, view->camera.frame - first_frame());
            table_put_integer(&table, point);
            table_put_fixed(&table, view->photo.points[i].x, 3);
            table_put_fixed(&table, view->photo.points[i].y, 3);
            table_put_real(&table, depth, 7);
        }
    }
}

void sfm_free(struct sfm *sfm)
{
    mesh_free(&sfm->cloud);
    free(sfm->point_of);
    for (size_t i = 0; i < sfm->views.count; i++) {
        photo_free(&sfm->views.items[i].photo);
        free((void *)sfm->views.items[i].camera.name);
    }
    for (size_t i = 0; i < sfm->links.count; i++)
        free(sfm->links.items[i].matches.pairs);
    for (size_t i = 0; i < sfm->frame_links.count; i++)
        free(sfm->frame_links.items[i].matches.pairs);
    free(sfm->views.items);
    free(sfm->links.items);
    free(sfm->frame_links.items);
}
