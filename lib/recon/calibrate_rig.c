/* Both lenses, the step between the cameras, and the first camera's pose in each pair are refined
 * together. Parameters are changes from the start, in units of about 1. */
#include "base/fail.h"
#include "geometry/triangulate.h"
#include "math/least_squares.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/calibrate.h"

enum { LENS = 9, STEP = 2 * LENS, POSES = STEP + 6, MOST_PAIRS = 60 };

struct rig_problem {
    struct calibration *rig;
    int *pairs, count; /* the views in use */
    double length;     /* from the cameras to the points, roughly */
};

/* The camera whose pose is `step` after `first`. */
static struct camera after(struct camera step, const struct camera *first)
{
    struct camera both = step;
    multiply3x3(both.R, step.R, first->R);
    for (int k = 0; k < 3; k++)
        both.t[k] += dot3(step.R[k], first->t);
    return both;
}

static struct camera step_of_pair(const struct calibration rig[2], int pair)
{
    const struct camera *first = &rig[0].views[pair].camera;
    struct camera back = *first;
    transpose3x3(back.R, first->R);
    camera_position(first, back.t);
    return after(rig[1].views[pair].camera, &back);
}

static struct camera moved(const struct camera *camera, const double change[6], double length)
{
    struct camera step = *camera;
    rotation_about(step.R, change);
    for (int k = 0; k < 3; k++)
        step.t[k] = length * change[3 + k];
    return after(step, camera);
}

/* The side's lens, and its place in the rig. */
static struct camera rig_camera(const struct rig_problem *problem, int side,
                                const double *parameters)
{
    struct camera camera = problem->rig[side].camera;
    const double *lens = parameters + (side ? LENS : 0);
    for (int k = 0; k < 2; k++) {
        camera.K[k][k] *= 1 + lens[k];
        camera.K[k][2] += camera.width * lens[2 + k];
    }
    for (int k = 0; k < distortion_terms(problem->rig[side].model); k++)
        camera.dist[k] += lens[4 + k];
    return side ? moved(&camera, parameters + STEP, problem->length) : camera;
}

static struct camera first_pose(const struct rig_problem *problem, int index,
                                const double *parameters)
{
    return moved(&problem->rig->views[problem->pairs[index]].camera,
                 parameters + (POSES + 6 * index), problem->length);
}

/* A block is one side of one pair. */
static void residuals(void *context, int block, const double *parameters, double *out)
{
    const struct rig_problem *problem = context;
    const struct known_view *view = &problem->rig[block % 2].views[problem->pairs[block / 2]];
    struct camera pose = first_pose(problem, block / 2, parameters);
    struct camera camera = after(rig_camera(problem, block % 2, parameters), &pose);
    for (size_t i = 0; i < view->points.count; i++, out += 2) {
        project_point(&camera, view->points.items[i].position, out);
        out[0] -= view->points.items[i].pixel[0];
        out[1] -= view->points.items[i].pixel[1];
    }
}

static double pair_miss(const struct calibration rig[2], int pair, struct camera step)
{
    return known_view_rms(&rig[1].views[pair],
                          (struct camera[]){ after(step, &rig[0].views[pair].camera) });
}

/* Takes the step of the pair that best explains the others, and gives up those that it does not. */
static void choose_step(struct rig_problem *problem)
{
    struct calibration *rig = problem->rig;
    float *misses = xcalloc(problem->count, sizeof *misses);
    double least = INFINITY;
    for (int i = 0; i < problem->count; i += divide_up(problem->count, MOST_PAIRS)) {
        struct camera step = step_of_pair(rig, problem->pairs[i]);
        for (int k = 0; k < problem->count; k++)
            misses[k] = (float)fmin(pair_miss(rig, problem->pairs[k], step), 1e9);
        double median = quantile_of(misses, problem->count, 0.5);
        if (median < least) {
            least = median;
            rig[1].camera = step;
        }
    }
    free(misses);
    rig[1].camera.name = NULL;
    rig[1].camera.frame = -1;
    if (!(least < 0.02 * rig[1].camera.width))
        fail_no_answer("the pairs do not show one rig; give all left views, then all right ones in "
                       "the same order");
    int kept = 0;
    for (int i = 0; i < problem->count; i++) {
        int pair = problem->pairs[i];
        if (pair_miss(rig, pair, rig[1].camera) < fmax(6 * least, 2))
            problem->pairs[kept++] = pair;
        else
            give_up_view(&rig[1].views[pair], "the board moved between it and its left view");
    }
    problem->count = kept;
}

static void refine(struct rig_problem *problem)
{
    struct calibration *rig = problem->rig;
    struct residual_block *blocks = xcalloc(2 * (size_t)problem->count, sizeof *blocks);
    double *parameters = xcalloc(POSES + 6 * (size_t)problem->count, sizeof *parameters);
    for (int i = 0; i < 2 * problem->count; i++) {
        struct residual_block *block = &blocks[i];
        block->observations = rig[i % 2].views[problem->pairs[i / 2]].points.count;
        for (int k = i % 2 * LENS; k < (i % 2 ? POSES : LENS); k++)
            block->parameters[block->parameter_count++] = k;
        for (int k = 0; k < 6; k++)
            block->parameters[block->parameter_count++] = POSES + 6 * (i / 2) + k;
    }
    minimize_squares(&(struct least_squares){ POSES + 6 * problem->count, 2 * problem->count,
                                              blocks, 2, residuals, problem, 0, 100 },
                     parameters);
    for (int i = 0; i < problem->count; i++)
        rig->views[problem->pairs[i]].camera = first_pose(problem, i, parameters);
    for (int side = 0; side < 2; side++)
        rig[side].camera = rig_camera(problem, side, parameters);
    free(blocks);
    free(parameters);
}

/* Views outside the joint fit get a pose again, for the lens that it has changed. */
static void pose_views(const struct rig_problem *problem, int side)
{
    struct calibration *calibration = &problem->rig[side];
    for (int pair = 0, next = 0; pair < calibration->view_count; pair++) {
        struct known_view *view = &calibration->views[pair];
        if (next < problem->count && problem->pairs[next] == pair) {
            view->camera = after(calibration->camera, &problem->rig->views[pair].camera);
            next++;
        } else if (view->used) {
            view->camera = calibration->camera;
            view->used =
                resect_camera(&view->camera, view->points.items, (int)view->points.count,
                              &(struct resection_settings){ .threshold = 0.1 * view->camera.width },
                              NULL) > 0;
        }
    }
    measure_calibration(calibration);
}

void calibrate_rig(struct calibration rig[2])
{
    struct rig_problem problem = { rig, xcalloc(rig->view_count, sizeof(int)), 0, 0 };
    for (int pair = 0; pair < rig->view_count; pair++)
        if (rig[0].views[pair].used && rig[1].views[pair].used)
            problem.pairs[problem.count++] = pair;
    if (problem.count == 0)
        fail_no_answer("no pair shows the board to both cameras");
    const struct known_view *first = &rig->views[problem.pairs[0]];
    problem.length = project_point(&first->camera, first->points.items->position, (double[2]){ 0 });
    choose_step(&problem);
    /* The joint fit is dense, so a video gives it an even choice of its frames. */
    for (int i = 0; i < MOST_PAIRS && problem.count > MOST_PAIRS; i++)
        problem.pairs[i] = problem.pairs[(int64_t)i * problem.count / MOST_PAIRS];
    problem.count = MIN(problem.count, MOST_PAIRS);
    refine(&problem);
    pose_views(&problem, 0);
    pose_views(&problem, 1);
    free(problem.pairs);
}
