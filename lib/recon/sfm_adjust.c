/* Bundle adjustment of a model, or of one view's surroundings. */
#include "recon/sfm_model.h"

#include "math/matrix3.h"
#include "math/ranking.h"

enum { LOCAL_VIEWS = 4, LEAST_VIEWS_FOR_CENTER = 5 };

struct selection {
    struct sfm_model *model;
    int *slots;                 /* for each view, its place in the bundle, or -1 */
    struct bundle_lens *lenses; /* NULL holds them */
    LIST(struct bundle_view) views;
    LIST(struct bundle_point) points;
    LIST(int) sources; /* of the points */
    LIST(struct bundle_observation) observations;
};

static struct selection select_nothing(struct sfm_model *model)
{
    size_t count = model->graph->view_count, bytes = count * sizeof(int);
    return (struct selection){ .model = model,
                               .slots = memset(xmalloc(bytes), -1, bytes),
                               .views = { xmalloc(count * sizeof(struct bundle_view)), 0, count } };
}

static int select_view(struct selection *selection, int view, bool fixed)
{
    const struct sfm_model *model = selection->model;
    if (selection->slots[view] < 0) {
        selection->slots[view] = (int)selection->views.count;
        *LIST_ADD(selection->views) =
            (struct bundle_view){ .camera = model->views[view].camera,
                                  .lens = model->own_lenses || model->views[view].own_lens
                                              ? model->graph->view_count + view
                                              : model_input(model, view)->lens,
                                  .fixed = fixed };
    }
    return selection->slots[view];
}

/* Views that see it and are not yet selected join in, but stay where they are. */
static void select_point(struct selection *selection, int index)
{
    const struct sfm_model *model = selection->model;
    const struct model_point *point = &model->points.items[index];
    for (int f = point->first; f >= 0; f = model->next[f]) {
        const struct keypoint *seen = model_keypoint(model, f);
        int slot = select_view(selection, model->graph->view_of[f], true);
        *LIST_ADD(selection->observations) = (struct bundle_observation){
            slot, (int)selection->points.count, { seen->x, seen->y }, seen->weight
        };
    }
    const double *at = point->position;
    *LIST_ADD(selection->points) = (struct bundle_point){ { at[0], at[1], at[2] }, false };
    *LIST_ADD(selection->sources) = index;
}

/* Slacks are in units where a sighting is off by 1, as it is if errors are not all independent. */
static struct bundle_lens lens_freedom(const struct sfm_model *model, int view, int users,
                                       enum adjustment_depth depth)
{
    const struct sfm_view *input = model_input(model, view);
    struct bundle_lens lens = { 0 };
    if (input->lens_known)
        return lens;
    lens_values(lens.expected, &input->camera);
    lens.slack[LENS_FOCAL] = input->stated_focal > 0 ? 0.1 : 1;
    lens.slack[LENS_K1] = 0.1;
    if (users >= 3)
        lens.slack[LENS_K2] = 0.05;
    if (users >= LEAST_VIEWS_FOR_CENTER && depth == ADJUST_FINELY) {
        lens.slack[LENS_CX] = lens.slack[LENS_CY] =
            0.01 * hypot(input->photo.width, input->photo.height);
        lens.slack[LENS_ASPECT] = 0.002;
    }
    return lens;
}

static struct bundle bundle_of(const struct selection *selection, struct bundle bundle)
{
    bundle.views = selection->views.items;
    bundle.view_count = (int)selection->views.count;
    bundle.points = selection->points.items;
    bundle.point_count = (int)selection->points.count;
    bundle.observations = selection->observations.items;
    bundle.observation_count = (int)selection->observations.count;
    bundle.lenses = selection->lenses;
    bundle.lens_count = 2 * selection->model->graph->view_count;
    return bundle;
}

static void selection_free(struct selection *selection)
{
    free(selection->slots);
    free(selection->lenses);
    free(selection->views.items);
    free(selection->points.items);
    free(selection->sources.items);
    free(selection->observations.items);
}

static void run(struct selection *selection, struct bundle settings)
{
    struct sfm_model *model = selection->model;
    struct bundle bundle = bundle_of(selection, settings);
    bundle_adjust(&bundle);
    for (int view = 0; view < model->graph->view_count; view++)
        if (selection->slots[view] >= 0)
            model->views[view].camera = bundle.views[selection->slots[view]].camera;
    for (int p = 0; p < bundle.point_count; p++)
        memcpy(model->points.items[selection->sources.items[p]].position, bundle.points[p].position,
               sizeof bundle.points[p].position);
    selection_free(selection);
}

static struct pose_prior prior_of(const struct sfm_model *model, const struct sfm_view *input)
{
    const struct sfm_settings *settings = &model->graph->sfm->settings;
    struct pose_prior prior = { .center_weight = model->noise / model->prior_sigma };
    if (settings->turn_sigma > 0)
        prior.turn_weight = model->noise / (settings->turn_sigma * M_PI / 180);
    camera_position(&input->prior, prior.center);
    memcpy(prior.R, input->prior.R, sizeof prior.R);
    return prior;
}

static struct selection select_all(struct sfm_model *model, enum adjustment_depth depth)
{
    int count = model->graph->view_count, *users = xcalloc(2 * (size_t)count, sizeof *users);
    struct selection selection = select_nothing(model);
    selection.lenses = xcalloc(2 * (size_t)count, sizeof *selection.lenses);
    for (int view = 0; view < count; view++) {
        if (!model->views[view].placed || !model_input(model, view)->key)
            continue;
        int slot = select_view(&selection, view, false);
        struct bundle_view *own = &selection.views.items[slot];
        selection.lenses[own->lens] = lens_freedom(model, view, ++users[own->lens], depth);
        if (model->views[view].uses_prior)
            own->prior = prior_of(model, model_input(model, view));
    }
    for (int p = 0; p < (int)model->points.count; p++)
        if (model->points.items[p].length)
            select_point(&selection, p);
    free(users);
    return selection;
}

void sfm_adjust(struct sfm_model *model, enum adjustment_depth depth)
{
    struct selection selection = select_all(model, depth);
    bool fine = depth == ADJUST_FINELY;
    run(&selection, (struct bundle){ .robust_scale = fine ? 2 * model->noise : 1.5,
                                     .max_steps = 15,
                                     .tolerance = fine ? 1e-4 : 1e-3 });
}

bool sfm_shake(struct sfm_model *model, double noise, struct camera *shaken, int count)
{
    struct selection selection = select_all(model, ADJUST_FINELY);
    struct bundle bundle =
        bundle_of(&selection, (struct bundle){ .robust_scale = 2 * model->noise });
    bool held = bundle_shake(&bundle, noise, shaken, count);
    selection_free(&selection);
    return held;
}

void sfm_adjust_around(struct sfm_model *model, int view)
{
    const struct sfm_view *input = model_input(model, view);
    const int *point_of = model->point_of + input->first;
    float *shared = xcalloc(model->graph->view_count, sizeof *shared);
    for (int i = 0; i < input->photo.point_count; i++)
        for (int f = point_of[i] < 0 ? -1 : model->points.items[point_of[i]].first; f >= 0;
             f = model->next[f])
            shared[model->graph->view_of[f]]++;
    int nearest[LOCAL_VIEWS];
    int count = highest_scores(nearest, LOCAL_VIEWS, shared, model->graph->view_count);
    struct selection selection = select_nothing(model);
    for (int i = 0; i < count; i++)
        select_view(&selection, nearest[i], false);
    bool *taken = xcalloc(model->points.count + 1, sizeof *taken);
    for (int i = 0; i < count; i++) {
        const struct sfm_view *near = model_input(model, nearest[i]);
        for (int f = near->first; f < near->first + near->photo.point_count; f++)
            if (model->point_of[f] >= 0 && !taken[model->point_of[f]]) {
                taken[model->point_of[f]] = true;
                select_point(&selection, model->point_of[f]);
            }
    }
    free(shared);
    free(taken);
    run(&selection, (struct bundle){ .robust_scale = 1.5, .max_steps = 3, .tolerance = 1e-2 });
}
