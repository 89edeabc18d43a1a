/* Moving a model into the world of its priors, of which a few may be far out. */
#include "recon/sfm_model.h"

#include "base/fail.h"
#include "base/random.h"
#include "geometry/similarity.h"
#include "math/matrix3.h"
#include "math/ranking.h"

enum { LEAST_TO_OUTVOTE = 5, TRIALS = 100 };

struct prior_pairs {
    struct camera *found, *stated;
    int *views;
    size_t count;
};

/* The miss that a little over half of the centres stay within. */
static double usual_miss(const struct prior_pairs *pairs, const struct similarity *map)
{
    float *misses = xmalloc(pairs->count * sizeof *misses);
    for (size_t i = 0; i < pairs->count; i++)
        misses[i] =
            (float)fmin(similarity_center_miss(map, &pairs->found[i], &pairs->stated[i]), 1e30);
    double miss = quantile_of(misses, pairs->count, 0.5 + 1.3 / (double)pairs->count);
    free(misses);
    return miss;
}

/* Of the maps that all or three of the pairs give, the one that suits most of them best. */
static struct similarity map_of_majority(const struct prior_pairs *pairs)
{
    struct similarity best =
        similarity_of_cameras(pairs->found, pairs->stated, pairs->count, false);
    double least = usual_miss(pairs, &best);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct camera found[3], stated[3];
        for (int k = 0; k < 3; k++) {
            size_t pick = random_bits(random_key(0, trial), k) % pairs->count;
            found[k] = pairs->found[pick];
            stated[k] = pairs->stated[pick];
        }
        struct similarity map = similarity_of_cameras(found, stated, 3, false);
        double miss = usual_miss(pairs, &map);
        if (miss < least) {
            least = miss;
            best = map;
        }
    }
    return best;
}

static void drop_outliers(struct prior_pairs *pairs, const struct sfm_model *model)
{
    struct similarity map = map_of_majority(pairs);
    /* A fit to few misses them by less than their error. The scene's radius is map.scale. */
    double most = fmax(4 * (1 + 5 / ((double)pairs->count - 3)) * usual_miss(pairs, &map),
                       fmax(5 * model->graph->sfm->settings.center_sigma, 0.05 * map.scale));
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        const struct camera *camera = &pairs->found[i];
        double miss = similarity_center_miss(&map, camera, &pairs->stated[i]);
        if (miss <= most) {
            pairs->found[kept] = *camera;
            pairs->stated[kept] = pairs->stated[i];
            pairs->views[kept++] = pairs->views[i];
        } else if (camera->name) {
            warning("the prior of %s is ignored: it is %.3g away", camera->name, miss);
        } else {
            warning("the prior of frame %ld is ignored: it is %.3g away", camera->frame, miss);
        }
    }
    pairs->count = kept;
}

static void adopt(struct sfm_model *model, const struct prior_pairs *pairs)
{
    struct similarity map = similarity_of_cameras(pairs->found, pairs->stated, pairs->count, false);
    sfm_move_world(model, &map);
    double sum = 0, sigma = model->graph->sfm->settings.center_sigma;
    for (size_t i = 0; i < pairs->count; i++) {
        sum += pow(similarity_center_miss(&map, &pairs->found[i], &pairs->stated[i]), 2);
        model->views[pairs->views[i]].uses_prior = true;
    }
    /* The alignment took up seven of the numbers. */
    double shown = sqrt(sum / fmax(3.0 * (double)pairs->count - 7, 1));
    model->prior_sigma = sigma > 0 ? sigma : fmax(shown, 1e-4 * map.scale);
}

bool sfm_align_to_priors(struct sfm_model *model)
{
    size_t room = model->graph->view_count, given = 0;
    struct prior_pairs pairs = { xcalloc(room, sizeof *pairs.found),
                                 xcalloc(room, sizeof *pairs.stated), xcalloc(room, sizeof(int)),
                                 0 };
    for (int view = 0; view < (int)room; view++) {
        given += model_input(model, view)->has_prior;
        if (model->views[view].placed && model_input(model, view)->has_prior) {
            pairs.found[pairs.count] = model->views[view].camera;
            pairs.stated[pairs.count] = model_input(model, view)->prior;
            pairs.views[pairs.count++] = view;
        }
    }
    if (given && !pairs.count)
        fail_no_answer("none of the images that have a prior could be placed");
    if (pairs.count >= LEAST_TO_OUTVOTE)
        drop_outliers(&pairs, model);
    if (pairs.count)
        adopt(model, &pairs);
    free(pairs.found);
    free(pairs.stated);
    free(pairs.views);
    return pairs.count > 0;
}
