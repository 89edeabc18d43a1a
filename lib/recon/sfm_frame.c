/* Pictures fix neither the world's place, its turn nor its size. */
#include "recon/sfm_model.h"

#include "geometry/similarity.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "math/ranking.h"

void sfm_move_world(struct sfm_model *model, const struct similarity *map)
{
    for (int view = 0; view < model->graph->view_count; view++)
        if (model->views[view].placed)
            similarity_move_camera(map, &model->views[view].camera);
    for (size_t p = 0; p < model->points.count; p++)
        similarity_apply(map, model->points.items[p].position);
}

/* The direction most nearly perpendicular to the cameras' rows (axis 0) or columns (axis 1), which
 * a few rolled ones do not sway. Where that leaves a choice, their other axis decides. Returns how
 * widely they fan out round it, from 0 to 0.5. */
static double find_normal(double normal[3], const struct sfm_model *model, int axis)
{
    double spread[3][3], values[3], vectors[3][3];
    for (int round = 0; round < 4; round++) {
        memset(spread, 0, sizeof spread);
        for (int view = 0; view < model->graph->view_count; view++) {
            const double *level = model->views[view].camera.R[axis];
            const double *other = model->views[view].camera.R[!axis];
            double roll = round ? dot3(level, normal) / 0.2 : 0;
            for (int k = 0; k < 9 && model->views[view].placed; k++)
                spread[k / 3][k % 3] +=
                    (level[k / 3] * level[k % 3] - 0.02 * other[k / 3] * other[k % 3]) /
                    (1 + roll * roll);
        }
        symmetric_eigen(values, *vectors, *spread, 3);
        memcpy(normal, vectors[2], sizeof vectors[2]);
    }
    return values[1] / (values[0] + values[1]);
}

/* People tilt a camera up and down but keep its rows level. If instead the columns go all the way
 * round, it was on its side; then only the habit of looking down tells up from down. */
static void find_up(double up[3], const struct sfm_model *model)
{
    double beside[3], agreement = 0;
    bool sideways = find_normal(up, model, 0) < 0.1 && find_normal(beside, model, 1) > 0.3;
    if (sideways)
        memcpy(up, beside, sizeof beside);
    for (int view = 0; view < model->graph->view_count; view++)
        if (model->views[view].placed)
            agreement -= dot3(up, model->views[view].camera.R[sideways ? 2 : 1]);
    for (int i = 0; i < 3 && agreement < 0; i++)
        up[i] = -up[i];
}

/* Level, and towards the cameras; towards the first if they look from all round. */
static void find_front(double front[3], const double up[3], const struct sfm_model *model)
{
    double first[3] = { 0 }, count = 0;
    memset(front, 0, sizeof(double[3]));
    for (int view = 0; view < model->graph->view_count; view++) {
        if (!model->views[view].placed)
            continue;
        const double(*R)[3] = model->views[view].camera.R;
        double back[3], steep = dot3(R[2], up); /* from above, a picture's foot is its front */
        for (int i = 0; i < 3; i++)
            back[i] = -R[2][i] - 0.5 * steep * R[1][i];
        double rise = dot3(back, up);
        for (int i = 0; i < 3; i++)
            front[i] += back[i] -= rise * up[i];
        if (!count++)
            memcpy(first, back, sizeof first);
    }
    if (normalize3(front) < 0.3 * count && normalize3(first) > 0)
        memcpy(front, first, sizeof first);
}

void sfm_stand_up(struct sfm_model *model)
{
    struct similarity map = { 0 };
    find_up(map.R[1], model);
    find_front(map.R[2], map.R[1], model);
    cross3(map.R[0], map.R[1], map.R[2]);
    size_t count = model->points.count;
    float *values = xmalloc(count * sizeof *values);
    double middle[3];
    for (int i = 0; i < 3; i++) {
        for (size_t p = 0; p < count; p++)
            values[p] = (float)dot3(map.R[i], model->points.items[p].position);
        middle[i] = quantile_of(values, count, 0.5);
    }
    for (size_t p = 0; p < count; p++) {
        double at[3];
        apply3x3(at, map.R, model->points.items[p].position);
        values[p] = (float)hypot(hypot(at[0] - middle[0], at[1] - middle[1]), at[2] - middle[2]);
    }
    map.scale = 1 / quantile_of(values, count, 0.5);
    for (int i = 0; i < 3; i++)
        map.t[i] = -map.scale * middle[i];
    free(values);
    sfm_move_world(model, &map);
}
