/* Finding the few views that were taken at another focal length than the rest. */
#include "recon/sfm_locate.h"

#include "base/threads.h"
#include "geometry/triangulate.h"

#include <math.h>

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
    struct evidence evidence = sfm_evidence(model, view);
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
    sfm_evidence_free(&evidence);
    evidence = sfm_evidence(job->freed, view);
    double after = fit_of(&job->freed->views[view].camera, evidence.points.items,
                          (int)evidence.points.count, noise);
    own->own_lens |= after > 1.02 * before + sqrt(before);
    sfm_evidence_free(&evidence);
}

int sfm_refocus(struct sfm_model *model, const struct sfm_model *freed)
{
    parallel_for(model->graph->view_count, refocus_view, &(struct refocusing){ model, freed });
    int count = 0;
    for (int view = 0; view < model->graph->view_count; view++)
        count += model->views[view].own_lens;
    return count;
}
