#include "recon/cloud_surface.h"

#include "base/fail.h"
#include "base/progress.h"
#include "geometry/mesh_edit.h"
#include "recon/poisson.h"

#include <math.h>

enum { LEAST_POINTS = 10, MOST_CELLS_A_SIDE = 1 << 16 };
static const double MOST_CELLS = 0x1p35;

struct iso_grid surface_grid(const struct surface_job *job, double cell)
{
    double sides[3], longest = 0, volume = 1;
    for (int i = 0; i < 3; i++) {
        sides[i] = (double)job->bounds.high[i] - job->bounds.low[i];
        longest = fmax(longest, sides[i]);
    }
    cell = job->settings->resolution ? longest / job->settings->resolution
                                     : CLAMP(cell, longest / MOST_CELLS_A_SIDE, longest / 24);
    double margin =
        3 * cell + 3 * job->survey.spacing + (job->settings->closed ? 0.15 * longest : 0);
    for (int i = 0; i < 3; i++)
        volume *= sides[i] + 2 * margin;
    cell = fmax(cell, cbrt(volume / MOST_CELLS));
    struct iso_grid grid = { .open = !job->settings->closed };
    for (int i = 0; i < 3; i++) {
        grid.step[i] = cell;
        /* An even number, so that a flat cloud does not lie in a layer of grid points. */
        grid.points[i] = 2 * (int)ceil((sides[i] / 2 + margin) / cell) + 2;
        grid.origin[i] = job->bounds.low[i] + (sides[i] - (grid.points[i] - 1) * cell) / 2;
    }
    return grid;
}

double surface_screening(const struct surface_job *job, const struct iso_grid *grid)
{
    double trust = grid->step[0] / (job->survey.noise + 0.01 * grid->step[0]);
    return job->settings->screening > 0 ? job->settings->screening : CLAMP(trust, 3, 12);
}

struct mesh surface_points(const struct surface_job *job)
{
    bool *keep = xcalloc(job->cloud->vertex_count, sizeof *keep);
    for (size_t v = 0; v < job->cloud->vertex_count; v++)
        keep[v] = job->areas[v] > 0;
    struct mesh points = mesh_copy_surface(job->cloud);
    if (job->cloud->colors) {
        mesh_alloc_colors(&points);
        memcpy(points.colors, job->cloud->colors, points.vertex_count * sizeof *points.colors);
    }
    mesh_keep_vertices(&points, keep);
    mesh_find_bounds(&points);
    free(keep);
    return points;
}

static void weigh_points(struct surface_job *job, const char *name)
{
    const struct mesh *cloud = job->cloud;
    const struct cloud_survey *survey = &job->survey;
    size_t kept = 0;
    job->areas = xcalloc(cloud->vertex_count, sizeof *job->areas);
    for (size_t v = 0; v < cloud->vertex_count; v++) {
        if (survey_is_stray(survey, v, GROSS_SIGMAS) || !(survey->patches[v].area > 0))
            continue;
        job->areas[v] = survey->patches[v].area;
        for (int i = 0; i < 3; i++) {
            float at = cloud->positions[v][i];
            job->bounds.low[i] = kept ? MIN(job->bounds.low[i], at) : at;
            job->bounds.high[i] = kept ? MAX(job->bounds.high[i], at) : at;
        }
        kept++;
    }
    if (kept < LEAST_POINTS / 2 || squared_distance(job->bounds.low, job->bounds.high) == 0)
        fail_at(name, 0,
                "the points lie in coincident heaps or collinear runs, not on a surface; "
                "cloudfilter --thin merges repeated ones");
}

static struct mesh implicit_surface(const struct surface_job *job)
{
    const struct cloud_survey *survey = &job->survey;
    /* The mean spacing bounds the mesh's size where a few points cover much ground. */
    double area = 0;
    for (size_t v = 0; v < job->cloud->vertex_count; v++)
        area += job->areas[v];
    double spacing = fmax(survey->spacing, 0.8 * sqrt(area / (double)job->cloud->vertex_count));
    struct iso_grid grid = surface_grid(job, fmax(1.4 * spacing, 2.2 * survey->noise));
    struct mesh surface;
    if (job->settings->method == SURFACE_RBF) {
        surface = rbf_surface(job, &grid);
    } else {
        struct poisson poisson =
            poisson_solve(job->cloud, job->areas, &grid, surface_screening(job, &grid));
        struct iso_field field = poisson_field(&poisson);
        surface = isosurface(&grid, &field);
        brick_field_free(&poisson.field);
    }
    finish_surface(job, &surface, 0.5 * grid.step[0] + survey->noise);
    return surface;
}

struct mesh surface_of_cloud(struct mesh *cloud, const char *name,
                             const struct surface_settings *settings,
                             struct fitted_quadric *quadric)
{
    cloud_require_surface(cloud, name, LEAST_POINTS);
    progress_start();
    struct surface_job job = { cloud, settings, survey_and_sort_cloud(cloud), .areas = NULL };
    weigh_points(&job, name);
    progress_report(0.3);
    if (!cloud->normals.count || settings->fresh_normals)
        orient_normals(cloud, &job.survey, NULL);
    free(job.survey.links);
    job.survey.links = NULL;
    progress_report(0.4);
    struct mesh surface = settings->method == SURFACE_DELAUNAY    ? delaunay_surface(&job)
                          : settings->method == SURFACE_ALGEBRAIC ? algebraic_surface(&job, quadric)
                                                                  : implicit_surface(&job);
    progress_clear();
    if (!surface.triangle_count)
        fail_no_answer("%s: no surface fits the points%s", name,
                       settings->closed ? "; an open sheet may need --close left out" : "");
    for (int i = 0; i < 3; i++)
        surface.origin[i] += cloud->origin[i];
    surface.z_up = cloud->z_up;
    survey_free(&job.survey);
    free(job.areas);
    return surface;
}
