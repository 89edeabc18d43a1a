/* Cameras alone tell neither which views overlap nor how far away the scene is. A few matched
 * points tell both. */
#include "recon/mvs.h"

#include "base/threads.h"
#include "geometry/triangulate.h"
#include "math/matrix3.h"
#include "math/ranking.h"

#include <limits.h>

enum { NEAREST_CANDIDATES = 8, MOST_CANDIDATES = 24, LEAST_MATCHES = 6 };
#define DEGREES (M_PI / 180)

/* Narrow angles show little depth, and at wide ones a surface looks too different. */
static double angle_worth(double angle)
{
    double narrow = angle / (8 * DEGREES), wide = angle / (35 * DEGREES);
    return fmin(narrow * narrow, 1) / (1 + wide * wide * wide * wide);
}

struct place {
    double at[3];
};

struct depths {
    LIST(float) list;
    LIST(struct place) points;
};

static float match_worth(struct depths *depths, const struct mvs_view *view,
                         const struct mvs_view *other)
{
    struct photo_matches matches = photo_match(&view->photo, &other->photo, INT_MAX);
    size_t first = depths->list.count;
    double worth = 0, most_error = 2 * view->photo.pixel;
    for (int i = 0; i < matches.count; i++) {
        const struct keypoint *a = &view->photo.points[matches.pairs[i][0]];
        const struct keypoint *b = &other->photo.points[matches.pairs[i][1]];
        struct sighting seen[2] = { { &view->camera, { a->x, a->y } },
                                    { &other->camera, { b->x, b->y } } };
        double point[3];
        if (!triangulate(point, seen, 2) ||
            !(reprojection_error(&view->camera, point, seen->pixel) < most_error))
            continue;
        double angle = parallax_angle(&view->camera, &other->camera, point);
        worth += angle_worth(angle);
        if (angle < 0.3 * DEGREES)
            continue;
        *LIST_ADD(depths->list) = (float)(dot3(view->camera.R[2], point) + view->camera.t[2]);
        *LIST_ADD(depths->points) = (struct place){ { point[0], point[1], point[2] } };
    }
    free(matches.pairs);
    bool enough = depths->list.count - first >= (size_t)MAX(LEAST_MATCHES, matches.count / 5);
    depths->points.count = depths->list.count = enough ? depths->list.count : first;
    return enough ? (float)worth : 0;
}

/* Windows still match at angles where features do not, so having the scene in sight counts too. */
static float sight_worth(const struct depths *depths, const struct camera *own,
                         const struct camera *other)
{
    enum { SAMPLES = 50 };
    double worth = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const double *point = depths->points.items[i * depths->points.count / SAMPLES].at;
        double pixel[2], angle = parallax_angle(own, other, point);
        if (project_point(other, point, pixel) > 0 && pixel[0] > 0 && pixel[1] > 0 &&
            pixel[0] < other->width && pixel[1] < other->height && angle > 1 * DEGREES &&
            angle < 70 * DEGREES)
            worth += angle_worth(angle);
    }
    return (float)(0.2 * worth);
}

static double baseline(const struct camera *a, const struct camera *b)
{
    double from[3], to[3];
    camera_position(a, from);
    camera_position(b, to);
    double length = hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
    return length > 1e-12 * sqrt(dot3(from, from)) ? length : 0;
}

/* Those that look the same way, nearest first, and ever more thinly: a video's nearest frames are
 * too near. */
static int find_candidates(int *candidates, const struct mvs *mvs, int index)
{
    int count = (int)mvs->views.count, *ranked = xcalloc(count, sizeof *ranked), chosen = 0;
    float *nearness = xcalloc(count, sizeof *nearness);
    const struct camera *own = &mvs->views.items[index].camera;
    for (int other = 0; other < count; other++) {
        const struct camera *camera = &mvs->views.items[other].camera;
        double length = baseline(own, camera), facing = dot3(own->R[2], camera->R[2]);
        nearness[other] = length > 0 && facing > 0.1 ? (float)(facing * facing / length) : 0;
    }
    int found = highest_scores(ranked, MIN(count, 400), nearness, count);
    for (int rank = 0; rank < found && chosen < MOST_CANDIDATES;
         rank += 1 + (rank >= NEAREST_CANDIDATES) * rank / 4)
        candidates[chosen++] = ranked[rank];
    free(ranked);
    free(nearness);
    return chosen;
}

static void choose_for_view(void *context, int index)
{
    const struct mvs *mvs = context;
    struct mvs_view *view = &mvs->views.items[index];
    int candidates[MOST_CANDIDATES], count = find_candidates(candidates, mvs, index);
    float worths[MOST_CANDIDATES];
    struct depths depths = { 0 };
    for (int i = 0; i < count; i++)
        worths[i] = match_worth(&depths, view, &mvs->views.items[candidates[i]]);
    view->matched = depths.list.count > 0;
    if (view->matched) {
        for (int i = 0; i < count; i++)
            worths[i] +=
                sight_worth(&depths, &view->camera, &mvs->views.items[candidates[i]].camera);
        view->near = 0.8 * quantile_of(depths.list.items, depths.list.count, 0.02);
        view->far = 1.3 * quantile_of(depths.list.items, depths.list.count, 0.98);
    } else if (count) { /* as with a texture that repeats */
        view->near = baseline(&view->camera, &mvs->views.items[candidates[0]].camera);
        view->far = 200 * view->near;
        for (int i = 0; i < count; i++)
            worths[i] = 1.0F / (float)(i + 1);
    }
    view->neighbor_count = highest_scores(view->neighbors, MAX_MVS_NEIGHBORS, worths, count);
    for (int i = 0; i < view->neighbor_count; i++)
        view->neighbors[i] = candidates[view->neighbors[i]];
    free(depths.list.items);
    free(depths.points.items);
}

void mvs_choose_neighbors(struct mvs *mvs)
{
    parallel_for((int)mvs->views.count, choose_for_view, mvs);
}
