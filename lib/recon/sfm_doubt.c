/* A few weak sightings can be fitted well by cameras that are far from the truth. How far is found
 * by shaking the sightings and watching the cameras move. */
#include "recon/sfm_model.h"

#include "base/fail.h"
#include "geometry/similarity.h"
#include "math/matrix3.h"
#include "math/ranking.h"

enum { DRAWS = 32 };
#define NUDGE 1e-6 /* keeps each shake linear */
/* Features slide as the view turns, all in one way, so errors are this many times what independent
 * noise would cause. */
#define SHARED_ERROR 4

enum doubt { DOUBT_TURN, DOUBT_FOCAL, DOUBT_PLACE, DOUBTS };

static const struct {
    const char *what, *unit, *remedy;
    double notable, most;
} LIMITS[DOUBTS] = {
    { "the turns between views", " degrees", "use larger, closer or more textured pictures", 1, 3 },
    { "the focal length", "%", "give --focal or --camera, or add views from other directions", 3,
      10 },
    { "the cameras' places", "% of their spread", "add views of the same surfaces", 2, 10 },
};

struct shaking {
    int count;
    struct camera *cameras; /* of the placed key frames, and then each shaken set of them */
    int *parents;           /* by their places among those, or -1 */
    bool *guessed;          /* nothing was told of its focal length */
    double (*squares)[DOUBTS];
};

static struct shaking shaking_new(const struct sfm_model *model)
{
    size_t room = model->graph->view_count;
    struct shaking job = { 0, xcalloc(room * (DRAWS + 1), sizeof *job.cameras),
                           xcalloc(room, sizeof(int)), xcalloc(room, sizeof(bool)),
                           xcalloc(room, sizeof *job.squares) };
    int *slots = memset(xmalloc(room * sizeof *slots), -1, room * sizeof *slots);
    for (int view = 0; view < (int)room; view++) {
        if (!model->views[view].placed || !model_input(model, view)->key)
            continue;
        slots[view] = job.count;
        job.parents[job.count] = model->views[view].parent;
        job.guessed[job.count] = focal_is_guess(model_input(model, view));
        job.cameras[job.count++] = model->views[view].camera;
    }
    for (int i = 0; i < job.count; i++)
        job.parents[i] = job.parents[i] < 0 ? -1 : slots[job.parents[i]];
    free(slots);
    return job;
}

/* The root mean square distance of the centres from their mean. */
static double spread_of(const struct camera *cameras, int count)
{
    double first[3], sum[3] = { 0 }, squares = 0;
    camera_position(cameras, first);
    for (int i = 0; i < count; i++) {
        double eye[3];
        camera_position(&cameras[i], eye);
        for (int k = 0; k < 3; k++)
            sum[k] += eye[k] -= first[k];
        squares += dot3(eye, eye);
    }
    return sqrt((squares - dot3(sum, sum) / count) / count);
}

/* In degrees: how much the turn from view `a` to view `b` differs between two sets. */
static double turn_change(const struct camera *before, const struct camera *after, int a, int b)
{
    double turns[2][3][3], axis[3];
    for (int k = 0; k < 9; k++) {
        turns[0][k / 3][k % 3] = dot3(before[b].R[k / 3], before[a].R[k % 3]);
        turns[1][k / 3][k % 3] = dot3(after[b].R[k / 3], after[a].R[k % 3]);
    }
    turn_between(axis, turns[0], turns[1]);
    return sqrt(dot3(axis, axis)) * 180 / M_PI;
}

static void add_draw(const struct shaking *job, const struct camera *shaken)
{
    const struct camera *cameras = job->cameras;
    struct similarity map = similarity_of_cameras(shaken, cameras, job->count, false);
    double spread = spread_of(cameras, job->count);
    for (int i = 0; i < job->count; i++) {
        double changes[DOUBTS] = {
            job->parents[i] < 0 ? 0 : turn_change(cameras, shaken, job->parents[i], i),
            job->guessed[i] ? 100 * log(shaken[i].K[0][0] / cameras[i].K[0][0]) : 0,
            100 * similarity_center_miss(&map, &shaken[i], &cameras[i]) / spread
        };
        for (int kind = 0; kind < DOUBTS; kind++)
            job->squares[i][kind] += changes[kind] * changes[kind];
    }
}

void sfm_judge(struct sfm_model *model)
{
    struct shaking job = shaking_new(model);
    struct camera *shaken = job.cameras + job.count;
    if (!sfm_shake(model, NUDGE * model->noise, shaken, DRAWS))
        fail_no_answer("too few features are seen again to hold the cameras");
    for (int draw = 0; draw < DRAWS; draw++)
        add_draw(&job, shaken + (size_t)draw * job.count);
    double doubts[DOUBTS];
    float *values = xmalloc(job.count * sizeof *values);
    for (int kind = 0; kind < DOUBTS; kind++) {
        for (int i = 0; i < job.count; i++)
            values[i] = (float)fmin(sqrt(job.squares[i][kind] / DRAWS) / NUDGE, 1e6);
        doubts[kind] = SHARED_ERROR * quantile_of(values, job.count, 0.7);
    }
    free(values);
    free(job.cameras);
    free(job.parents);
    free(job.guessed);
    free(job.squares);
    for (int kind = 0; kind < DOUBTS; kind++)
        if (doubts[kind] > LIMITS[kind].most)
            fail_no_answer("%s would be off by about %.0f%s; %s", LIMITS[kind].what, doubts[kind],
                           LIMITS[kind].unit, LIMITS[kind].remedy);
    for (int kind = 0; kind < DOUBTS; kind++)
        if (doubts[kind] > LIMITS[kind].notable)
            warning("%s may be off by about %.1f%s", LIMITS[kind].what, doubts[kind],
                    LIMITS[kind].unit);
}
