/* From checked depth maps to one layer of points. */
#include "recon/mvs_witness.h"

#include "base/fail.h"
#include "base/threads.h"

enum { BAND_ROWS = 16 };

struct fused_point {
    float position[3], normal[3];
    uint8_t color[3];
};

struct fused_band {
    LIST(struct fused_point) points;
};

/* Views take turns. A point claims its witnesses' pixels, which then make none of their own. */
struct fusion {
    struct outlook outlook;
    int index;
    atomic_bool **claimed; /* by view and pixel */
    struct fused_band *bands;
    double origin[3];
};

static struct fused_point fuse_pixel(const struct fusion *job, int x, int y)
{
    const struct outlook *outlook = &job->outlook;
    const struct mvs_view *view = outlook->view;
    struct surfel own = surfel_at(view, outlook->from_pixels, x, y);
    const uint8_t *color = view->colors[(size_t)y * view->camera.width + x];
    int sums[3] = { color[0], color[1], color[2] }, count = 1;
    double normal[3] = { own.normal[0], own.normal[1], own.normal[2] };
    for (const struct relation *to = outlook->relations; to < outlook->relations + outlook->count;
         to++) {
        struct witness witness;
        if (!find_witness(&witness, &own, to, outlook->tolerance))
            continue;
        atomic_store_explicit(&job->claimed[to->index][witness.pixel], true, memory_order_relaxed);
        count++;
        for (int i = 0; i < 3; i++) {
            sums[i] += to->other->colors[witness.pixel][i];
            normal[i] += witness.normal[i];
        }
    }
    normalize3(normal);
    for (int i = 0; i < 3; i++)
        own.position[i] -= view->camera.t[i];
    struct fused_point point;
    for (int i = 0; i < 3; i++) {
        point.position[i] = (float)(dot3(outlook->to_world[i], own.position) - job->origin[i]);
        point.normal[i] = (float)dot3(outlook->to_world[i], normal);
        point.color[i] = (uint8_t)((sums[i] + count / 2) / count);
    }
    return point;
}

static void fuse_rows(void *context, size_t begin, size_t end)
{
    const struct fusion *job = context;
    const struct mvs_view *view = job->outlook.view;
    struct fused_band *band = &job->bands[begin / BAND_ROWS];
    for (int y = (int)begin; y < (int)end; y++)
        for (int x = 0; x < view->camera.width; x++) {
            size_t at = (size_t)y * view->camera.width + x;
            if (view->depths[at] > 0 && !job->claimed[job->index][at])
                *LIST_ADD(band->points) = fuse_pixel(job, x, y);
        }
}

/* Frees the bands. */
static struct mesh cloud_of(struct fused_band *bands, size_t band_count)
{
    size_t count = 0;
    for (size_t b = 0; b < band_count; b++)
        count += bands[b].points.count;
    if (count > MAX_MESH_ELEMENTS)
        fail("%zu points are more than a mesh may have; work at a smaller size", count);
    struct mesh cloud = mesh_alloc(count, 0);
    mesh_alloc_colors(&cloud);
    mesh_alloc_normals(&cloud);
    for (size_t b = 0, next = 0; b < band_count; free(bands[b++].points.items))
        for (size_t p = 0; p < bands[b].points.count; p++, next++)
            for (int i = 0; i < 3; i++) {
                const struct fused_point *point = &bands[b].points.items[p];
                cloud.positions[next][i] = point->position[i];
                cloud.normals.values[3 * next + i] = point->normal[i];
                cloud.colors[next][i] = (float)point->color[i] / UINT8_MAX;
            }
    free(bands);
    mesh_find_bounds(&cloud);
    return cloud;
}

struct mesh mvs_cloud(const struct mvs *mvs)
{
    struct fusion job = { .claimed = xcalloc(mvs->views.count, sizeof *job.claimed) };
    size_t band_count = 0;
    for (size_t v = 0; v < mvs->views.count; v++) {
        const struct camera *camera = &mvs->views.items[v].camera;
        job.claimed[v] = xcalloc((size_t)camera->width * camera->height, sizeof(atomic_bool));
        band_count += divide_up(camera->height, BAND_ROWS);
    }
    camera_position(&mvs->views.items->camera, job.origin);
    for (int i = 0; i < 3; i++) /* floats would lose the detail of map coordinates */
        job.origin[i] =
            fabs(job.origin[i]) > 100 * mvs->views.items->far ? round(job.origin[i]) : 0;
    struct fused_band *bands = job.bands = xcalloc(band_count, sizeof *bands);
    for (; job.index < (int)mvs->views.count; job.index++) {
        job.outlook = outlook_of(mvs, job.index, MAX_MVS_NEIGHBORS);
        parallel_ranges(job.outlook.view->camera.height, BAND_ROWS, fuse_rows, &job);
        job.bands += divide_up(job.outlook.view->camera.height, BAND_ROWS);
    }
    for (size_t v = 0; v < mvs->views.count; v++)
        free((void *)job.claimed[v]);
    free((void *)job.claimed);
    struct mesh cloud = cloud_of(bands, band_count);
    memcpy(cloud.origin, job.origin, sizeof job.origin);
    return cloud;
}
