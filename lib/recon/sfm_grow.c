/* Placing further views by the points that they see. */
#include "recon/sfm_locate.h"

#include "base/progress.h"
#include "base/threads.h"

#define GROWTH_BETWEEN_ADJUSTMENTS 1.3

/* The view with the most to go by, or -1. */
static int choose_view(struct sfm_model *model)
{
    int best = -1, most = LEAST_SCALE_SUPPORT - 1;
    for (int view = 0; view < model->graph->view_count; view++) {
        struct model_view *own = &model->views[view];
        if (own->placed || own->barred || !model_input(model, view)->key)
            continue;
        if (own->support < 0) {
            struct evidence evidence = sfm_evidence(model, view);
            own->support = (int)evidence.points.count;
            sfm_evidence_free(&evidence);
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
    struct evidence evidence = sfm_evidence(model, view);
    struct model_view *own = &model->views[view];
    own->placed = sfm_locate(model, view, &evidence);
    own->failed_at = own->placed ? 0 : own->support;
    sfm_evidence_free(&evidence);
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

static void place_frame(void *context, int index)
{
    struct sfm_model *model = context;
    const struct sfm_link *links = model->graph->sfm->frame_links.items + 2 * index;
    int view = links->views[1];
    struct evidence evidence = sfm_frame_evidence(model, links);
    sfm_locate(model, view, &evidence);
    sfm_evidence_free(&evidence);
}

void sfm_place_frames(struct sfm_model *model)
{
    parallel_for((int)(model->graph->sfm->frame_links.count / 2), place_frame, model);
    for (int view = 0; view < model->graph->view_count; view++)
        model->views[view].placed |= model->views[view].parent >= 0;
}
