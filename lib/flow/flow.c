#include "flow/flow.h"

#include "base/progress.h"
#include "filter/smooth.h"
#include "flow/guided_median.h"
#include "flow/interpolate.h"
#include "flow/linearize.h"
#include "flow/local_flow.h"
#include "flow/patch_search.h"
#include "flow/propagate.h"

#include <math.h>

const char *const flow_method_names[] = { "brox", "horn-schunck", "lucas-kanade", NULL };
const char *const flow_preset_names[] = { "default", "fast", "best", NULL };
const char *const flow_window_names[] = { "gauss", "box", NULL };

struct effort {
    int finest_level;
    bool in_color;
    int stages, warps, sweeps;                /* on a level; in a stage; for a warp */
    int shifts;                               /* distances from which neighbours' flow is tried */
    bool guided_before, median, guided_after; /* filters around each stage's warps */
    int match_pixels, match_rounds;           /* the most in the level that is searched */
    int neighbours;                           /* that each match is fitted with */
};

static const struct effort robust_efforts[] = {
    [FLOW_DEFAULT] = { .in_color = true,
                       .stages = 1,
                       .warps = 3,
                       .sweeps = 6,
                       .shifts = 2,
                       .guided_after = true,
                       .match_pixels = 50000,
                       .match_rounds = 2,
                       .neighbours = 48 },
    [FLOW_FAST] = { .finest_level = 1,
                    .stages = 1,
                    .warps = 3,
                    .sweeps = 5,
                    .shifts = 1,
                    .match_pixels = 8000,
                    .match_rounds = 1,
                    .neighbours = 24 },
    [FLOW_BEST] = { .in_color = true,
                    .stages = 3,
                    .warps = 2,
                    .sweeps = 6,
                    .shifts = 3,
                    .guided_before = true,
                    .median = true,
                    .guided_after = true,
                    .match_pixels = 700000,
                    .match_rounds = 4,
                    .neighbours = 64 },
};

static const struct effort plain_efforts[] = {
    [FLOW_DEFAULT] = { .stages = 1, .warps = 3, .sweeps = 15, .median = true },
    [FLOW_FAST] = { .finest_level = 1, .stages = 1, .warps = 3, .sweeps = 10, .median = true },
    [FLOW_BEST] = { .in_color = true, .stages = 3, .warps = 2, .sweeps = 30, .median = true },
};

static struct effort effort_of(const struct flow_settings *settings)
{
    struct effort effort =
        (settings->method == FLOW_BROX ? robust_efforts : plain_efforts)[settings->preset];
    effort.warps = settings->warps ? settings->warps : effort.warps;
    if (settings->levels == 1) { /* the method as it was first published */
        effort.finest_level = 0;
        effort.sweeps *= 10;
    }
    return effort;
}

void flow_workspace_free(struct flow_workspace *workspace)
{
    for (int i = 0; i < MAX_PYRAMID_LEVELS; i++)
        grid_system_free(&workspace->systems[i]);
}

struct flow_frame prepare_flow_frame(struct source *picture, const struct flow_settings *settings)
{
    struct effort effort = effort_of(settings);
    if (effort.finest_level && !settings->wants_confidence && picture->info.type != SAMPLE_FLOAT)
        return flow_frame_load_halved(picture);
    return flow_frame_load(picture, effort.in_color, effort.finest_level ? 0 : 0.5);
}

/* The work on one level. */
struct refinement {
    const struct flow_settings *settings;
    struct effort effort;
    struct flow_level level;
    struct flow_field flow;
    struct flow_field
        matched; /* what the matches said, so that a small object lost since can return */
    struct flow_slopes slopes;
    struct grid_system *system;
    bool flow_is_current; /* else the system has moved on from it */
};

static void put_flow(const void *context, struct span rows)
{
    const struct refinement *job = context;
    for (int y = rows.begin; y < rows.end; y++) {
        grid_put_row(&job->system->grid, job->system->u[0], y, plane_row(&job->flow.u, y));
        grid_put_row(&job->system->grid, job->system->u[1], y, plane_row(&job->flow.v, y));
    }
}

static void get_flow(const void *context, struct span rows)
{
    const struct refinement *job = context;
    for (int y = rows.begin; y < rows.end; y++) {
        grid_get_row(&job->system->grid, job->system->u[0], y, plane_row(&job->flow.u, y));
        grid_get_row(&job->system->grid, job->system->u[1], y, plane_row(&job->flow.v, y));
    }
    flow_field_pad(&job->flow, rows);
}

/* Coarser levels have less noise, and more detail to a pixel. */
static float smoothness_of(const struct refinement *job)
{
    int method = job->settings->method;
    float weight = method == FLOW_BROX ? 0.8F * powf(0.7F, MIN(job->level.index, 2)) : 0.001F;
    return method == FLOW_LUCAS_KANADE ? 0 : (float)job->settings->smoothness * weight;
}

static double linearize(void *context, bool measure)
{
    struct refinement *job = context;
    (void)measure; /* it costs next to nothing */
    if (!job->flow_is_current)
        for_plane_bands(&job->flow.u, get_flow, job);
    job->flow_is_current = false;
    struct linearization about = { &job->level,        &job->flow,
                                   &job->slopes,       job->settings->method == FLOW_BROX,
                                   smoothness_of(job), job->system };
    return grid_sum_bands(&job->system->grid, ISA_PICK(linearize_rows), &about).first;
}

/* Warping leaves only short-range errors, for which SOR is the quickest. */
static struct solver solver_of(const struct refinement *job)
{
    struct solver solver = job->settings->solver;
    solver.method = solver.method == SOLVER_FASTEST ? SOLVER_SOR : solver.method;
    solver.omega = 1.8F;
    solver.iterations = job->settings->iterations
                            ? job->settings->iterations
                            : solver_iterations_like(solver.method, job->effort.sweeps);
    return solver;
}

static void minimise(struct refinement *job)
{
    const struct flow_settings *settings = job->settings;
    struct solver solver = solver_of(job);
    for_plane_bands(&job->flow.u, put_flow, job);
    job->flow_is_current = true;
    if (settings->method == FLOW_BROX)
        grid_minimise(&(struct grid_energy){ job->system, 1, linearize, job, job->effort.warps, 0 },
                      &solver);
    for (int i = 0; settings->method != FLOW_BROX && i < job->effort.warps; i++) {
        linearize(job, false);
        if (settings->method == FLOW_LUCAS_KANADE)
            solve_windows(job->system, settings->window == WINDOW_BOX, settings->radius);
        else
            grid_solve(job->system, &solver);
    }
    for_plane_bands(&job->flow.u, get_flow, job);
}

static void replace_flow(struct refinement *job, struct flow_field result)
{
    flow_field_free(&job->flow);
    job->flow = result;
}

/* The new flow is `base`, except where a candidate fits clearly better. */
static void propagate(struct refinement *job, const struct flow_field *base,
                      const struct flow_candidate *candidates, int count)
{
    struct propagation work = { &job->level, base, candidates, count,
                                flow_field_alloc(base->u.width, base->u.height) };
    for_plane_bands(&base->u, ISA_PICK(propagate_rows), &work);
    replace_flow(job, work.result);
}

static void try_neighbours(struct refinement *job)
{
    static const int distances[] = { 5, 12, 2 };
    struct flow_candidate candidates[4 * COUNT(distances) + 1];
    for (int i = 0; i < 4 * job->effort.shifts; i++) {
        int shift = distances[i / 4] * (i % 2 ? 1 : -1);
        candidates[i] = (struct flow_candidate){ &job->flow, i & 2 ? shift : 0, i & 2 ? 0 : shift };
    }
    int count = 4 * job->effort.shifts;
    if (job->matched.u.origin)
        candidates[count++] = (struct flow_candidate){ &job->matched, 0, 0 };
    propagate(job, &job->flow, candidates, count);
}

/* Matches are believed except where the flow from coarser levels fits clearly better. */
static void adopt_matches(struct refinement *job, struct flow_field matches)
{
    job->slopes.level = job->level.index;
    job->matched = matches;
    if (interpolate_matches(&matches, &job->level, job->effort.neighbours, &job->slopes))
        propagate(job, &matches, &(struct flow_candidate){ &job->flow, 0, 0 }, 1);
    else
        flow_field_free(&job->matched);
}

static void take_guided_median(struct refinement *job)
{
    int width = job->flow.u.width, height = job->flow.u.height;
    struct guided_median work = { &job->level,
                                  &job->flow,
                                  15,
                                  0.4F,
                                  padded_plane_alloc(width, height),
                                  flow_field_alloc(width, height) };
    for_plane_bands(&work.doubt, ISA_PICK(doubt_rows), &work);
    for_plane_bands(&work.doubt, ISA_PICK(guided_median_rows), &work);
    padded_plane_free(&work.doubt);
    replace_flow(job, work.result);
}

static void take_median(struct flow_field *flow)
{
    plane_replace(&flow->u, smooth_median(plane_source(&flow->u), 2, EDGE_CLAMP));
    plane_replace(&flow->v, smooth_median(plane_source(&flow->v), 2, EDGE_CLAMP));
}

static void refine(struct refinement *job)
{
    const struct effort *effort = &job->effort;
    if (job->level.index == effort->finest_level && !job->settings->warps)
        job->effort.warps -= effort->finest_level; /* who takes half size is in a hurry */
    for (int stage = 0; stage < effort->stages; stage++) {
        if (effort->shifts)
            try_neighbours(job);
        if (effort->guided_before)
            take_guided_median(job);
        minimise(job);
        if (effort->median && job->settings->levels != 1)
            take_median(&job->flow);
        if (effort->guided_after)
            take_guided_median(job);
        if (job->level.index == 0)
            progress_report((stage + 2.0) / (effort->stages + 1));
    }
}

/* The level whose patches are matched, or -1. */
static int level_to_match(const struct plane_pyramid *pyramid, const struct effort *effort, int top)
{
    for (int level = effort->finest_level; level < top; level++)
        if (pyramid->levels[level].width * pyramid->levels[level].height <= effort->match_pixels)
            return level;
    return -1;
}

struct flow_result estimate_flow(const struct flow_frame *first, const struct flow_frame *second,
                                 const struct flow_settings *settings,
                                 struct flow_workspace *workspace)
{
    enum { KEPT_PIXELS = 1 << 20 }; /* a larger system makes way for the next level's work */
    const struct plane_pyramid *pyramid = first->pyramids;
    struct refinement job = { .settings = settings, .effort = effort_of(settings) };
    int top = MIN(pyramid->count, settings->levels ? settings->levels : INT32_MAX) - 1;
    int finest = MIN(job.effort.finest_level, top);
    int matched = level_to_match(pyramid, &job.effort, top);
    job.flow = flow_field_zeros(pyramid->levels[top].width, pyramid->levels[top].height);
    for (int level = top; level >= finest; level--) {
        int width = pyramid->levels[level].width, height = pyramid->levels[level].height;
        if (level < top)
            job.flow = flow_field_double(job.flow, width, height);
        if (level < matched - 1)
            flow_field_free(&job.matched);
        if (job.matched.u.origin)
            job.matched = flow_field_double(job.matched, width, height);
        job.system = &workspace->systems[level];
        if (job.system->grid.width != width || job.system->grid.height != height) {
            grid_system_free(job.system);
            *job.system = grid_system_new(width, height, 2);
        }
        job.level = flow_level_of(first, second, level, &job.flow);
        if (matched >= 0 && level == matched + 1)
            adopt_matches(&job, match_patches(first, second, matched, job.effort.match_rounds,
                                              settings->seed));
        refine(&job);
        if (level > finest && (int64_t)width * height > KEPT_PIXELS)
            grid_system_free(job.system);
    }
    flow_field_free(&job.matched);
    flow_field_free(&job.slopes.along[0]);
    flow_field_free(&job.slopes.along[1]);
    return (struct flow_result){ job.flow, finest };
}
