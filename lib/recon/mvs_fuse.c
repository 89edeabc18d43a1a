/* Depth maps are wrong in different ways, so what several agree on is right. */
#include "recon/mvs.h"

#include "base/fail.h"
#include "base/threads.h"
#include "math/matrix3.h"

enum { BAND_ROWS = 16, MOST_CHECKERS = 8, LEAST_PATCH = 40 };
#define LEAST_COSINE 0.5 /* between normals */
#define MOST_DEPTH_CHANGE 0.01

/* From one view's camera axes to another's. */
struct relation {
    const struct mvs_view *other;
    int index;
    double R[3][3], t[3], from_pixels[3][3];
};

struct outlook {
    const struct mvs_view *view;
    double from_pixels[3][3], to_world[3][3], tolerance;
    struct relation relations[MAX_MVS_NEIGHBORS];
    int count;
};

static struct outlook outlook_of(const struct mvs *mvs, int index, int most)
{
    const struct mvs_view *view = &mvs->views.items[index];
    struct outlook outlook = { view, .tolerance = mvs->settings.tolerance,
                               .count = MIN(view->neighbor_count, most) };
    invert3x3(outlook.from_pixels, view->camera.K);
    invert3x3(outlook.to_world, view->camera.R);
    for (int n = 0; n < outlook.count; n++) {
        struct relation *to = &outlook.relations[n];
        to->index = view->neighbors[n];
        to->other = &mvs->views.items[to->index];
        invert3x3(to->from_pixels, to->other->camera.K);
        multiply3x3(to->R, to->other->camera.R, outlook.to_world);
        for (int i = 0; i < 3; i++)
            to->t[i] = to->other->camera.t[i] - dot3(to->R[i], view->camera.t);
    }
    return outlook;
}

/* In a view's axes. */
struct surfel {
    double position[3], normal[3];
};

static struct surfel surfel_at(const struct mvs_view *view, const double from_pixels[3][3], int x,
                               int y)
{
    size_t at = (size_t)y * view->camera.width + x;
    struct surfel surfel;
    for (int i = 0; i < 3; i++) {
        surfel.position[i] = view->depths[at] * dot3(from_pixels[i], (double[]){ x, y, 1 });
        surfel.normal[i] = view->normals[at][i] * (1.0 / INT8_MAX);
    }
    return surfel;
}

struct witness {
    size_t pixel;
    double stretch;   /* of the depth, to reach the other's plane */
    double weight;    /* the square of how many pixels a stretch of 1 would move it there */
    double normal[3]; /* in the first view's axes */
};

static bool find_witness(struct witness *witness, const struct surfel *own,
                         const struct relation *to, double tolerance)
{
    const struct camera *camera = &to->other->camera;
    double ray[3], moved[3], sideways[3];
    apply3x3(ray, to->R, own->position);
    for (int i = 0; i < 3; i++)
        moved[i] = ray[i] + to->t[i];
    double inverse = 1 / moved[2];
    double x = dot3(camera->K[0], moved) * inverse + 0.5,
           y = dot3(camera->K[1], moved) * inverse + 0.5;
    if (!(inverse > 0 && x >= 0 && y >= 0 && x < camera->width && y < camera->height))
        return false;
    witness->pixel = (size_t)(int)y * camera->width + (int)x;
    if (!(to->other->depths[witness->pixel] > 0))
        return false;
    struct surfel other = surfel_at(to->other, to->from_pixels, (int)x, (int)y);
    witness->stretch =
        (dot3(other.normal, other.position) - dot3(other.normal, moved)) / dot3(other.normal, ray);
    for (int i = 0; i < 2; i++)
        sideways[i] = camera->K[i][i] * (ray[i] - moved[i] * inverse * ray[2]) * inverse;
    witness->weight = sideways[0] * sideways[0] + sideways[1] * sideways[1];
    for (int i = 0; i < 3; i++)
        witness->normal[i] = to->R[0][i] * other.normal[0] + to->R[1][i] * other.normal[1] +
                             to->R[2][i] * other.normal[2];
    return witness->stretch * witness->stretch * witness->weight < tolerance * tolerance &&
           fabs(witness->stretch) < MOST_DEPTH_CHANGE * tolerance &&
           dot3(witness->normal, own->normal) > LEAST_COSINE;
}

struct checking {
    const struct mvs *mvs;
    float **kept; /* by view */
};

static void check_view(void *context, int index)
{
    const struct checking *job = context;
    struct outlook outlook =
        outlook_of(job->mvs, index, MAX(MOST_CHECKERS, 2 * job->mvs->settings.agreeing));
    const struct camera *camera = &outlook.view->camera;
    float *kept = job->kept[index] = xcalloc((size_t)camera->width * camera->height, sizeof *kept);
    const float *depth = outlook.view->depths;
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++, kept++, depth++) {
            if (!(*depth > 0))
                continue;
            struct surfel own = surfel_at(outlook.view, outlook.from_pixels, x, y);
            struct witness witness;
            double stretch = 0;
            int agreeing = 1;
            for (int n = 0; n < outlook.count; n++)
                if (find_witness(&witness, &own, &outlook.relations[n], outlook.tolerance)) {
                    stretch += witness.stretch;
                    agreeing++;
                }
            if (agreeing >= job->mvs->settings.agreeing)
                *kept = (float)(*depth * (1 + stretch / agreeing));
        }
}

/* Two wrong depths can agree by chance, but not over a whole patch. */
static void drop_specks(void *context, int index)
{
    struct mvs_view *view = &((struct mvs *)context)->views.items[index];
    int width = view->camera.width, count = width * view->camera.height;
    int *patch = xmalloc(count * sizeof *patch);
    bool *seen = xcalloc(count, sizeof *seen);
    float *depths = view->depths, most_step = (float)(8 / view->camera.K[0][0]);
    for (int start = 0; start < count; start++) {
        if (seen[start] || !(depths[start] > 0))
            continue;
        int size = 1;
        patch[0] = start;
        seen[start] = true;
        for (int next = 0; next < size; next++) {
            int at = patch[next], x = at % width;
            int around[4] = { x ? at - 1 : -1, x + 1 < width ? at + 1 : -1, at - width,
                              at + width };
            for (int i = 0; i < 4; i++)
                if (around[i] >= 0 && around[i] < count && !seen[around[i]] &&
                    fabsf(depths[around[i]] - depths[at]) < fminf(most_step, 0.2F) * depths[at]) {
                    seen[around[i]] = true;
                    patch[size++] = around[i];
                }
        }
        for (int i = 0; size < LEAST_PATCH && i < size; i++)
            depths[patch[i]] = 0;
        view->known += size < LEAST_PATCH ? 0 : size;
    }
    free(patch);
    free(seen);
}

void mvs_check_depths(struct mvs *mvs)
{
    struct checking job = { mvs, xcalloc(mvs->views.count, sizeof(float *)) };
    parallel_for((int)mvs->views.count, check_view, &job);
    for (size_t view = 0; view < mvs->views.count; view++) {
        free(mvs->views.items[view].depths);
        mvs->views.items[view].depths = job.kept[view];
    }
    free((void *)job.kept);
    parallel_for((int)mvs->views.count, drop_specks, mvs);
}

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
