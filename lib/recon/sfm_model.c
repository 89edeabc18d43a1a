#include "recon/sfm_model.h"

#include "base/threads.h"
#include "geometry/triangulate.h"
#include "math/ranking.h"

#include <limits.h>
#include <math.h>

static void *copy_of(const void *block, size_t bytes)
{
    void *copy = xmalloc(bytes);
    return bytes ? memcpy(copy, block, bytes) : copy;
}

struct sfm_model sfm_model_new(const struct sfm_graph *graph, bool own_lenses)
{
    size_t bytes = graph->feature_count * sizeof(int);
    struct sfm_model model = { .graph = graph,
                               .views = xcalloc(graph->view_count, sizeof *model.views),
                               .point_of = memset(xmalloc(bytes), -1, bytes),
                               .next = memset(xmalloc(bytes), -1, bytes),
                               .own_lenses = own_lenses,
                               .strongest = INT_MAX,
                               .least_angle = USUAL_LEAST_ANGLE,
                               .noise = 0.5 };
    for (int v = 0; v < graph->view_count; v++)
        model.views[v] = (struct model_view){ .camera = model_input(&model, v)->camera,
                                              .parent = -1,
                                              .support = -1 };
    return model;
}

struct sfm_model sfm_model_copy(const struct sfm_model *model)
{
    struct sfm_model copy = *model;
    copy.views = copy_of(model->views, model->graph->view_count * sizeof *model->views);
    copy.points.items =
        copy_of(model->points.items, model->points.count * sizeof *model->points.items);
    copy.points.capacity = model->points.count;
    copy.point_of = copy_of(model->point_of, model->graph->feature_count * sizeof(int));
    copy.next = copy_of(model->next, model->graph->feature_count * sizeof(int));
    return copy;
}

void sfm_model_free(struct sfm_model *model)
{
    free(model->views);
    free(model->points.items);
    free(model->point_of);
    free(model->next);
}

void sfm_model_replace(struct sfm_model *model, struct sfm_model replacement)
{
    sfm_model_free(model);
    *model = replacement;
}

double sfm_error(const struct sfm_model *model, int feature, const double position[3])
{
    const struct keypoint *seen = model_keypoint(model, feature);
    return seen->weight * reprojection_error(&model->views[model->graph->view_of[feature]].camera,
                                             position, (double[]){ seen->x, seen->y });
}

/* Whether the track's cameras are far enough apart to hold the point's depth at all. */
static bool has_baseline(const struct sfm_model *model, const struct model_point *point)
{
    const int *view_of = model->graph->view_of;
    for (int f = model->next[point->first]; f >= 0; f = model->next[f])
        if (parallax_angle(&model->views[view_of[point->first]].camera,
                           &model->views[view_of[f]].camera, point->position) > TINY_ANGLE)
            return true;
    return false;
}

struct pruning {
    struct sfm_model *model;
    double most_error;
    float *errors; /* one for each point: that of its latest sighting */
};

static void prune_points(void *context, size_t begin, size_t end)
{
    const struct pruning *job = context;
    struct sfm_model *model = job->model;
    for (size_t p = begin; p < end; p++) {
        struct model_point *point = &model->points.items[p];
        for (int *link = &point->first; point->length && *link >= 0;) {
            double error = sfm_error(model, *link, point->position);
            if (error < job->most_error) {
                if (link == &point->first) /* three of the track's numbers went into the point */
                    job->errors[p] = (float)(error / sqrt(1 - 1.5 / MAX(point->length, 2)));
                link = &model->next[*link];
            } else {
                model->point_of[*link] = -1;
                *link = model->next[*link];
                point->length--;
            }
        }
        if (point->length && (point->length < 2 || !has_baseline(model, point))) {
            for (int f = point->first; f >= 0; f = model->next[f])
                model->point_of[f] = -1;
            point->length = 0;
        }
    }
}

void sfm_prune(struct sfm_model *model, double most_error)
{
    struct pruning job = { model, most_error, xcalloc(model->points.count + 1, sizeof(float)) };
    parallel_ranges(model->points.count, 2048, prune_points, &job);
    size_t kept = 0;
    for (size_t p = 0; p < model->points.count; p++) {
        if (!model->points.items[p].length)
            continue;
        for (int f = model->points.items[p].first; f >= 0; f = model->next[f])
            model->point_of[f] = (int)kept;
        job.errors[kept] = job.errors[p];
        model->points.items[kept++] = model->points.items[p];
    }
    model->points.count = kept;
    model->noise = fmax(quantile_of(job.errors, kept, 0.5), 0.05);
    free(job.errors);
}

double sfm_score(const struct sfm_model *model, double fair_error)
{
    double score = 0;
    for (size_t p = 0; p < model->points.count; p++) {
        const struct model_point *point = &model->points.items[p];
        for (int f = point->first; point->length && f >= 0; f = model->next[f]) {
            double error = sfm_error(model, f, point->position) / fair_error;
            score += (1 - 1.5 / point->length) / (1 + error * error);
        }
    }
    return score;
}
