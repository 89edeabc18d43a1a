/* Depth maps are wrong in different ways, so what several agree on is right. */
#include "recon/mvs_witness.h"

#include "base/threads.h"

enum { MOST_CHECKERS = 8, LEAST_PATCH = 200, WIDEST_GAP = 3 };
#define STEEPEST 8.0 /* the step in depth between neighbours on one surface, in pixels' widths */
#define CLEARLY_BEHIND 0.03

struct verdicts {
    float *depths;  /* 0 where refused */
    bool *by_three; /* so many maps agree */
};

struct checking {
    struct mvs *mvs;
    struct verdicts *views;
};

static float check_pixel(bool *by_three, const struct outlook *outlook, int x, int y, int needed)
{
    struct surfel own = surfel_at(outlook->view, outlook->from_pixels, x, y);
    double stretch = 0;
    int agreeing = 1, seeing_past = 0;
    for (const struct relation *to = outlook->relations; to < outlook->relations + outlook->count;
         to++) {
        struct witness witness;
        if (find_witness(&witness, &own, to, outlook->tolerance)) {
            stretch += witness.stretch;
            agreeing++;
        } else if (witness.stretch > CLEARLY_BEHIND) {
            seeing_past += to->other->clear[witness.pixel];
        }
    }
    *by_three = agreeing > 2;
    /* Two views that mistake each other agree, so they need a close likeness too. */
    bool clear = outlook->view->clear[(size_t)y * outlook->view->camera.width + x];
    bool kept = needed == 1 || (agreeing >= MAX(needed, 3 - clear) && seeing_past < agreeing - 1);
    return kept ? (float)(own.position[2] * (1 + stretch / agreeing)) : 0;
}

static void check_view(void *context, int index)
{
    const struct checking *job = context;
    int needed = job->mvs->settings.agreeing;
    struct outlook outlook = outlook_of(job->mvs, index, MAX(MOST_CHECKERS, 2 * needed));
    const struct camera *camera = &outlook.view->camera;
    size_t count = (size_t)camera->width * camera->height, at = 0;
    struct verdicts *out = &job->views[index];
    *out = (struct verdicts){ xcalloc(count, sizeof(float)), xcalloc(count, sizeof(bool)) };
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, at++)
            if (outlook.view->depths[at] > 0)
                out->depths[at] = check_pixel(&out->by_three[at], &outlook, x, y, needed);
}

static bool are_joined(const struct mvs_view *view, int a, int b)
{
    double most_step = MIN(STEEPEST / view->camera.K[0][0], 0.2);
    return fabsf(view->depths[a] - view->depths[b]) < most_step * view->depths[a];
}

/* Wrong depths can agree by chance, but not over a whole patch. */
static void drop_specks(struct mvs_view *view, const bool *by_three)
{
    int width = view->camera.width, count = width * view->camera.height;
    int *patch = xmalloc(count * sizeof *patch);
    bool *seen = xcalloc(count, sizeof *seen);
    for (int start = 0; start < count; start++) {
        if (seen[start] || !(view->depths[start] > 0))
            continue;
        int size = 1, worth = 0;
        patch[0] = start;
        seen[start] = true;
        for (int next = 0; next < size; next++) {
            int at = patch[next], x = at % width;
            int around[4] = { x ? at - 1 : -1, x + 1 < width ? at + 1 : -1, at - width,
                              at + width };
            worth += by_three[at] ? 5 : 1;
            for (int i = 0; i < 4; i++)
                if (around[i] >= 0 && around[i] < count && !seen[around[i]] &&
                    are_joined(view, at, around[i])) {
                    seen[around[i]] = true;
                    patch[size++] = around[i];
                }
        }
        for (int i = 0; worth < LEAST_PATCH && i < size; i++)
            view->depths[patch[i]] = 0;
        view->known += worth < LEAST_PATCH ? 0 : size;
    }
    free(patch);
    free(seen);
}

/* Along one row or column, across the pinholes that the checks leave in a surface. */
static void bridge_gaps(const struct mvs_view *view, int first, int step, int count)
{
    float *depths = view->depths;
    for (int i = 0, last = -1; i < count; i++) {
        int from = first + last * step, to = first + i * step;
        if (!view->gray[to])
            last = -1;
        if (!(depths[to] > 0))
            continue;
        if (last >= 0 && i > last + 1 && i - last <= WIDEST_GAP + 1 && are_joined(view, from, to))
            for (int k = 1; k < i - last; k++) {
                depths[from + k * step] =
                    depths[from] + (depths[to] - depths[from]) * (float)k / (float)(i - last);
                memcpy(view->normals[from + k * step], view->normals[from], sizeof *view->normals);
            }
        last = i;
    }
}

static void tidy_view(void *context, int index)
{
    const struct checking *job = context;
    struct mvs_view *view = &job->mvs->views.items[index];
    int width = view->camera.width, height = view->camera.height;
    free(view->depths);
    view->depths = job->views[index].depths;
    drop_specks(view, job->views[index].by_three);
    free(job->views[index].by_three);
    if (!view->matched && view->known < (size_t)width * height / 8) { /* as much may be chance */
        memset(view->depths, 0, (size_t)width * height * sizeof(float));
        view->known = 0;
    }
    for (int y = 0; y < height; y++)
        bridge_gaps(view, y * width, 1, width);
    for (int x = 0; x < width; x++)
        bridge_gaps(view, x, width, height);
}

void mvs_check_depths(struct mvs *mvs)
{
    struct checking job = { mvs, xcalloc(mvs->views.count, sizeof *job.views) };
    parallel_for((int)mvs->views.count, check_view, &job);
    parallel_for((int)mvs->views.count, tidy_view, &job);
    free(job.views);
}
