#include "recon/bundle_system.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "geometry/similarity.h"
#include "math/matrix3.h"

void lens_values(double values[LENS_TERMS], const struct camera *camera)
{
    values[LENS_FOCAL] = log(camera->K[0][0]);
    values[LENS_ASPECT] = log(camera->K[1][1] / camera->K[0][0]);
    values[LENS_CX] = camera->K[0][2];
    values[LENS_CY] = camera->K[1][2];
    memcpy(values + LENS_K1, camera->dist, sizeof camera->dist);
}

/* The step that would meet each prior, and its weight. A shared lens's is split among its views. */
struct pull {
    double step[POSE_TERMS + LENS_TERMS], weight[POSE_TERMS + LENS_TERMS];
};

static struct pull pull_of_priors(const struct bundle_system *system, int index, const int *sharers)
{
    const struct bundle_view *view = &system->bundle.views[index];
    const struct pose_prior *prior = &view->prior;
    struct pull pull = { 0 };
    if (prior->turn_weight > 0)
        turn_between(pull.step, view->camera.R, prior->R);
    for (int i = 0; i < 3; i++) {
        if (prior->center_weight > 0)
            pull.step[3 + i] = -dot3(view->camera.R[i], prior->center) - view->camera.t[i];
        pull.weight[i] = prior->turn_weight * prior->turn_weight;
        pull.weight[3 + i] = prior->center_weight * prior->center_weight;
    }
    const struct free_lens *unknown = &system->lenses[index];
    double values[LENS_TERMS];
    lens_values(values, &view->camera);
    for (int i = 0; i < unknown->size; i++) {
        const struct bundle_lens *lens = &system->bundle.lenses[view->lens];
        int term = unknown->terms[i];
        pull.step[POSE_TERMS + i] = lens->expected[term] - values[term];
        pull.weight[POSE_TERMS + i] =
            1 / (lens->slack[term] * lens->slack[term] * sharers[unknown->block]);
    }
    return pull;
}

struct adjustment {
    struct bundle_system system;
    const struct bundle *kept; /* the best so far; the system's own arrays hold the trial */
    int *sharers;              /* how many views use each block */
    double *losses;            /* by view */
};

/* Small problems stay on one thread. */
static size_t grain_for(const struct adjustment *job, int count)
{
    enum { OBSERVATIONS_IN_A_JOB = 1500 };
    return 1 + (size_t)count * OBSERVATIONS_IN_A_JOB / job->kept->observation_count;
}

static void measure_views(void *context, size_t begin, size_t end)
{
    const struct adjustment *job = context;
    for (int view = (int)begin; view < (int)end; view++) {
        double loss = ISA_PICK(bundle_kernels)->view_loss(&job->system, view);
        struct pull pull = pull_of_priors(&job->system, view, job->sharers);
        for (int i = 0; i < COUNT(pull.step); i++)
            loss += pull.weight[i] * pull.step[i] * pull.step[i];
        job->losses[view] = loss;
    }
}

static double total_loss(struct adjustment *job)
{
    int count = job->kept->view_count;
    parallel_ranges(count, 8 * grain_for(job, count), measure_views, job);
    double sum = 0;
    for (int view = 0; view < count; view++)
        sum += job->losses[view];
    return sum;
}

/* Where one of a view's unknowns is in the reduced system, or -1. */
static int column_of(const struct bundle_system *system, int view, int term)
{
    int block = term < POSE_TERMS ? system->pose_blocks[view] : system->lenses[view].block;
    return block < 0 ? -1
                     : system->reduced.column[block] + term - (term < POSE_TERMS ? 0 : POSE_TERMS);
}

static void add_view(const struct adjustment *job, int view)
{
    const struct bundle_system *system = &job->system;
    const struct view_system *own = &system->views[view];
    struct pull pull = pull_of_priors(system, view, job->sharers);
    for (int i = 0; i < POSE_TERMS + system->lenses[view].size; i++) {
        int row = column_of(system, view, i);
        if (row < 0)
            continue;
        system->reduced.right[row] += own->right[i] + pull.weight[i] * pull.step[i];
        /* The last part holds what nothing depends on. */
        system->reduced.row[row][row] +=
            pull.weight[i] + system->damping * own->matrix[i][i] + !(own->matrix[i][i] > 0);
        for (int j = 0; j <= i; j++) {
            int column = column_of(system, view, j);
            if (column >= 0)
                system->reduced.row[MAX(row, column)][MIN(row, column)] += own->matrix[i][j];
        }
    }
}

static void move_view(const struct bundle_system *system, int view)
{
    struct camera *camera = &system->bundle.views[view].camera;
    const struct free_lens *lens = &system->lenses[view];
    double step[LENS_TERMS] = { 0 };
    for (int i = 0; i < lens->size; i++)
        step[lens->terms[i]] = system->reduced.right[column_of(system, view, POSE_TERMS + i)];
    camera->K[0][0] *= exp(step[LENS_FOCAL]);
    camera->K[1][1] *= exp(step[LENS_FOCAL] + step[LENS_ASPECT]);
    camera->K[0][2] += step[LENS_CX];
    camera->K[1][2] += step[LENS_CY];
    for (int i = 0; i < COUNT(camera->dist); i++)
        camera->dist[i] += step[LENS_K1 + i];
    if (system->pose_blocks[view] < 0)
        return;
    const double *pose = system->reduced.right + column_of(system, view, 0);
    struct camera before = *camera;
    double turn[3][3];
    rotation_about(turn, pose);
    multiply3x3(camera->R, turn, before.R);
    for (int i = 0; i < 3; i++)
        camera->t[i] = dot3(turn[i], before.t) + dot3(turn[i], pose + 3);
}

static void move_points(void *context, size_t begin, size_t end)
{
    const struct bundle_system *system = context;
    for (size_t p = begin; p < end; p++) {
        const struct point_system *own = &system->points[p];
        for (int k = 0; k < 3 && !system->bundle.points[p].fixed; k++) {
            double rest = own->right[k];
            for (int c = system->coupling_starts[p]; c < system->coupling_starts[p + 1]; c++) {
                const struct coupling *tie = &system->couplings[c];
                for (int i = 0; i < tie->size; i++)
                    rest -= tie->values[k * tie->size + i] * system->reduced.right[tie->column + i];
            }
            for (int i = 0; i < 3; i++)
                system->bundle.points[p].position[i] += own->whiten[k][i] * rest;
        }
    }
}

static bool solve_for_views(struct adjustment *job)
{
    struct bundle_system *system = &job->system;
    const struct bundle_kernels *kernels = ISA_PICK(bundle_kernels);
    int views = job->kept->view_count, points = job->kept->point_count;
    skyline_clear(&system->reduced);
    parallel_ranges(points, grain_for(job, points), kernels->build_points, system);
    parallel_ranges(views, grain_for(job, views), kernels->build_views, system);
    parallel_ranges(system->block_count, grain_for(job, system->block_count),
                    kernels->eliminate_points, system);
    for (int view = 0; view < views; view++)
        add_view(job, view);
    return skyline_solve(&system->reduced);
}

/* Returns the loss at the step's end. */
static double take_step(struct adjustment *job)
{
    struct bundle_system *system = &job->system;
    int views = job->kept->view_count, points = job->kept->point_count;
    if (!solve_for_views(job))
        return INFINITY;
    for (int view = 0; view < views; view++)
        move_view(system, view);
    parallel_ranges(points, 8 * grain_for(job, points), move_points, system);
    return total_loss(job);
}

static void copy_state(const struct bundle *to, const struct bundle *from)
{
    memcpy(to->views, from->views, from->view_count * sizeof *from->views);
    memcpy(to->points, from->points, from->point_count * sizeof *from->points);
}

static struct adjustment adjustment_new(const struct bundle *bundle)
{
    struct bundle trial = *bundle;
    trial.views = xmalloc(bundle->view_count * sizeof *trial.views);
    trial.points = xmalloc(bundle->point_count * sizeof *trial.points);
    copy_state(&trial, bundle);
    struct adjustment job = { bundle_system_new(&trial), bundle,
                              xcalloc(2 * (size_t)bundle->view_count, sizeof(int)),
                              xcalloc(bundle->view_count, sizeof(double)) };
    for (int view = 0; view < bundle->view_count; view++)
        if (job.system.lenses[view].size)
            job.sharers[job.system.lenses[view].block]++;
    return job;
}

static void adjustment_free(struct adjustment *job)
{
    free(job->system.bundle.views);
    free(job->system.bundle.points);
    bundle_system_free(&job->system);
    free(job->sharers);
    free(job->losses);
}

double bundle_adjust(const struct bundle *bundle)
{
    if (!bundle->observation_count)
        return 0;
    struct adjustment job = adjustment_new(bundle);
    const struct bundle trial = job.system.bundle;
    double loss = total_loss(&job), tolerance = bundle->tolerance > 0 ? bundle->tolerance : 1e-9;
    job.system.damping = 1e-6;
    for (int steps = bundle->max_steps ? bundle->max_steps : 100;
         steps > 0 && job.system.damping < 1e4;) {
        double next = take_step(&job);
        bool settled = fabs(loss - next) <= tolerance * loss + 1e-20;
        if (next < loss) {
            copy_state(bundle, &trial);
            loss = next;
            job.system.damping = fmax(job.system.damping / 10, 1e-11);
            steps--;
        } else {
            copy_state(&trial, bundle);
            job.system.damping *= 20;
        }
        if (settled)
            break;
    }
    adjustment_free(&job);
    return loss;
}

bool bundle_shake(const struct bundle *bundle, double noise, struct camera *shaken, int count)
{
    struct adjustment job = adjustment_new(bundle);
    const struct bundle_system *system = &job.system;
    job.system.damping = 1e-9; /* holds the world, which nothing else does */
    bool solved = solve_for_views(&job);
    for (int draw = 0; solved && draw < count; draw++) {
        for (int i = 0; i < system->reduced.size; i++)
            system->reduced.right[i] = random_key(random_key(1, draw), i) >> 63 ? noise : -noise;
        skyline_back_substitute(&system->reduced);
        for (int view = 0; view < bundle->view_count; view++) {
            system->bundle.views[view] = bundle->views[view];
            move_view(system, view);
            *shaken++ = system->bundle.views[view].camera;
        }
    }
    adjustment_free(&job);
    return solved;
}
