#include "base/fail.h"
#include "base/threads.h"
#include "geometry/triangulate.h"
#include "math/vector3.h"
#include "recon/hull_parts.h"

enum { USUAL_CELLS = 256, ROUGH_CELLS = 32, PART_SIDE = 8 };

struct sampling {
    const struct hull *hull;
    const struct iso_grid *grid;
    int kept;
    float *values;
};

static struct hull_run run_at(const struct sampling *job, const int first[3], int count)
{
    struct hull_run run = { .kept = job->kept,
                            .is_distance = job->hull->method == HULL_SILHOUETTE,
                            .step = (float)job->grid->step[0],
                            .skipped = first[0],
                            .count = count };
    for (int axis = 0; axis < 3; axis++)
        run.first[axis] =
            (float)(job->grid->origin[axis] + (axis ? first[axis] : 0) * job->grid->step[axis]);
    return run;
}

struct view_list {
    const struct hull_view **views;
    int count; /* -1 where all is outside */
};

/* The caller frees the list. */
static struct view_list all_views(const struct hull *hull)
{
    struct view_list list = { xmalloc(hull->views.count * sizeof *list.views),
                              (int)hull->views.count };
    for (int i = 0; i < list.count; i++)
        list.views[i] = &hull->views.items[i];
    return list;
}

/* Fills a part of a block's values. */
static void sample_part(const struct sampling *job, const struct iso_block *block, float *values,
                        const struct iso_block *part, struct view_list list)
{
    /* Lengths are held to two cells, so leaving out the views that are further changes none. */
    float limit = job->hull->method == HULL_SILHOUETTE && !job->values
                      ? 2 * (float)job->grid->step[0]
                      : INFINITY;
    for (int row = 0; row < part->count[1] * part->count[2]; row++) {
        int at[] = { part->first[0], part->first[1] + row % part->count[1],
                     part->first[2] + row / part->count[1] };
        size_t line =
            (size_t)(at[2] - block->first[2]) * block->count[1] + (at[1] - block->first[1]);
        float *out = values + line * block->count[0] + (at[0] - block->first[0]);
        struct hull_run run = run_at(job, at, part->count[0]);
        run.views = list.views;
        run.view_count = list.count;
        if (list.count >= job->kept)
            ISA_PICK(hull_kernels)->sample_run(out, &run);
        for (int i = 0; i < run.count; i++)
            out[i] = list.count < 0           ? limit
                     : list.count < job->kept ? -limit
                                              : CLAMP(out[i], -limit, limit);
    }
}

static void sample_layer(void *context, int layer)
{
    const struct sampling *job = context;
    const int *points = job->grid->points;
    struct view_list list = all_views(job->hull);
    struct iso_block block = { { 0, 0, layer }, { points[0], points[1], 1 } };
    sample_part(job, &block, job->values + (size_t)layer * points[0] * points[1], &block, list);
    free(list.views);
}

struct volume hull_sample(const struct hull *hull, const double box[2][3], int cells, int kept)
{
    struct volume volume = { iso_grid_over(box[0], box[1], cells), NULL };
    const int *points = volume.grid.points;
    volume.values = xmalloc(sizeof(float) * points[0] * points[1] * points[2]);
    parallel_for(points[2], sample_layer,
                 &(struct sampling){ hull, &volume.grid, kept, volume.values });
    return volume;
}

void fit_box(double box[2][3], const struct volume *volume, float level)
{
    const int *points = volume->grid.points;
    int low[] = { points[0], points[1], points[2] }, high[] = { -1, -1, -1 };
    for (int i = 0; i < points[0] * points[1] * points[2]; i++) {
        int at[] = { i % points[0], i / points[0] % points[1], i / points[0] / points[1] };
        for (int axis = 0; axis < 3 && volume->values[i] < level; axis++) {
            low[axis] = MIN(low[axis], at[axis]);
            high[axis] = MAX(high[axis], at[axis]);
        }
    }
    for (int axis = 0; axis < 3 && high[0] >= 0; axis++) {
        box[0][axis] = volume->grid.origin[axis] + (low[axis] - 2) * volume->grid.step[axis];
        box[1][axis] = volume->grid.origin[axis] + (high[axis] + 2) * volume->grid.step[axis];
    }
}

/* A cube round the point that the views look at, large enough for each of their outlines. */
static void guess_box(struct hull *hull)
{
    struct sighting *sightings = xmalloc(hull->views.count * sizeof *sightings);
    for (size_t i = 0; i < hull->views.count; i++) {
        const struct hull_view *view = &hull->views.items[i];
        sightings[i] = (struct sighting){ &view->camera, { view->centre[0], view->centre[1] } };
    }
    double centre[3], pixel[2], radius = 0;
    if (!triangulate(centre, sightings, (int)hull->views.count))
        fail_no_answer("the cameras look at no common place; they must go round the object");
    free(sightings);
    for (size_t i = 0; i < hull->views.count; i++) {
        const struct hull_view *view = &hull->views.items[i];
        double depth = project_point(&view->camera, centre, pixel);
        double off = hypot(pixel[0] - view->centre[0], pixel[1] - view->centre[1]);
        radius = fmax(radius, 1.5 * (view->reach + off) * depth / view->camera.K[1][1]);
    }
    for (int i = 0; i < 6; i++)
        hull->box[i / 3][i % 3] = centre[i % 3] + (i / 3 ? radius : -radius);
}

/* A view's distance at a block's middle, in units of how much it can differ within the block. */
static float block_distance(const struct sampling *job, const struct iso_block *block,
                            const struct hull_view *view)
{
    int middle[3];
    double reach[3];
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = block->first[axis] + block->count[axis] / 2;
        reach[axis] = block->count[axis] / 2.0 * job->grid->step[axis];
    }
    struct hull_run run = run_at(job, middle, 1);
    run.views = &view;
    run.view_count = run.kept = 1;
    float distance;
    ISA_PICK(hull_kernels)->sample_run(&distance, &run);
    return distance / (float)(1.3 * sqrt(dot3(reach, reach)) + 2 * job->grid->step[0]);
}

/* Keeps the views whose outlines come near the block. */
static void keep_near(struct view_list *near, struct view_list from, const struct sampling *job,
                      const struct iso_block *block)
{
    near->count = MIN(from.count, 0);
    for (int i = 0, outside = 0; i < from.count && near->count >= 0; i++) {
        float distance = block_distance(job, block, from.views[i]);
        if ((outside += distance > 1) == job->kept)
            near->count = -1;
        else if (distance > -1)
            near->views[near->count++] = from.views[i];
    }
}

static bool block_is_uniform(void *context, const struct iso_block *block)
{
    const struct sampling *job = context;
    struct view_list list = all_views(job->hull);
    keep_near(&list, list, job, block);
    free(list.views);
    return list.count < job->kept;
}

static void sample_block(void *context, const struct iso_block *block, float *values)
{
    const struct sampling *job = context;
    struct view_list list = all_views(job->hull), near = all_views(job->hull);
    keep_near(&list, list, job, block);
    int parts[3];
    for (int axis = 0; axis < 3; axis++)
        parts[axis] = divide_up(block->count[axis], PART_SIDE);
    for (int i = 0; i < parts[0] * parts[1] * parts[2]; i++) {
        int place[] = { i % parts[0], i / parts[0] % parts[1], i / parts[0] / parts[1] };
        struct iso_block part;
        for (int axis = 0; axis < 3; axis++) {
            part.first[axis] = block->first[axis] + place[axis] * PART_SIDE;
            part.count[axis] = MIN(PART_SIDE, block->count[axis] - place[axis] * PART_SIDE);
        }
        keep_near(&near, list, job, &part);
        sample_part(job, block, values, &part, near);
    }
    free(list.views);
    free(near.views);
}

static struct mesh silhouette_hull(struct hull *hull, bool finds_box)
{
    for (int pass = 0; finds_box && pass < 3; pass++) {
        struct volume rough = hull_sample(hull, hull->box, ROUGH_CELLS, hull->misses + 1);
        fit_box(hull->box, &rough, (float)rough.grid.step[0]);
        free(rough.values);
    }
    struct iso_grid grid =
        iso_grid_over(hull->box[0], hull->box[1], hull->cells ? hull->cells : USUAL_CELLS);
    struct sampling job = { hull, &grid, hull->misses + 1, NULL };
    return isosurface(&grid, &(struct iso_field){ .sample = sample_block,
                                                  .is_uniform = block_is_uniform,
                                                  .context = &job });
}

struct mesh hull_solve(struct hull *hull)
{
    if (hull->views.count < (size_t)hull->misses + 2)
        fail_no_answer("a hull needs %d views or more, but has %zu", hull->misses + 2,
                       hull->views.count);
    bool finds_box = isnan(hull->box[0][0]);
    if (finds_box)
        guess_box(hull);
    struct mesh mesh = (hull->method == HULL_PHOTO ? photo_hull : silhouette_hull)(hull, finds_box);
    if (!mesh.triangle_count)
        fail_no_answer(
            "the views have no object in common; are the cameras right, and in the images' order?");
    return mesh;
}
