#include "geometry/mesh_atlas.h"

#include "base/fail.h"
#include "base/memory.h"
#include "geometry/mesh_edges.h"
#include "math/vector3.h"

enum { LEAST_ATLAS = 1 << 10, ROOMY_ATLAS = 1 << 12, LARGEST_ATLAS = 1 << 14 };

/* A face may lean this far from its chart, which stretches its texels by a quarter. */
static const double LEAST_COSINE = 0.8;
static const double LEAST_FILL = 0.35;

struct chart {
    double axes[3][3]; /* across, up, and the normal, which the first triangle sets */
    double low[2], high[2], size[2], area, weight;
    uint32_t number;
};

struct charting {
    const struct mesh *mesh;
    uint32_t *chart_of;
    LIST(struct chart) charts;
};

static void corner_of(const struct mesh *mesh, uint32_t side, uint32_t step, double point[3])
{
    for (int i = 0; i < 3; i++)
        point[i] = mesh->positions[side_corner(mesh->triangles, side, step)][i];
}

static double side_vector(const struct mesh *mesh, uint32_t side, double vector[3])
{
    double from[3];
    corner_of(mesh, side, 0, from);
    corner_of(mesh, side, 1, vector);
    for (int i = 0; i < 3; i++)
        vector[i] -= from[i];
    return normalize3(vector);
}

/* The axes follow the two sides that are nearest to a right angle, as half a rectangle's are. */
static struct chart start_chart(const struct mesh *mesh, uint32_t t)
{
    struct chart chart = { .axes = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
                           .low = { INFINITY, INFINITY },
                           .high = { -INFINITY, -INFINITY } };
    double normal[3], sides[3][3], lengths[3];
    mesh_face_normal(mesh, t, normal);
    if (!(normalize3(normal) > 0))
        return chart;
    int middle = 0;
    for (int k = 0; k < 3; k++)
        lengths[k] = side_vector(mesh, 3 * t + k, sides[k]);
    for (int k = 0; k < 3; k++)
        if ((lengths[k] - lengths[(k + 1) % 3]) * (lengths[k] - lengths[(k + 2) % 3]) <= 0)
            middle = k;
    memcpy(chart.axes[0], sides[middle], sizeof normal);
    memcpy(chart.axes[2], normal, sizeof normal);
    cross3(chart.axes[1], normal, sides[middle]);
    return chart;
}

static struct chart with_triangle(const struct mesh *mesh, struct chart chart, uint32_t t)
{
    double normal[3], point[3];
    mesh_face_normal(mesh, t, normal);
    chart.area += dot3(normal, chart.axes[2]) / 2;
    for (int k = 0; k < 6; k++) {
        corner_of(mesh, 3 * t, k / 2, point);
        double along = dot3(point, chart.axes[k % 2]);
        chart.low[k % 2] = MIN(chart.low[k % 2], along);
        chart.high[k % 2] = MAX(chart.high[k % 2], along);
        chart.size[k % 2] = chart.high[k % 2] - chart.low[k % 2];
    }
    return chart;
}

/* Adds the triangle if it faces the chart's way and leaves its box well filled. A ramp could wind
 * over itself, but not without rising further from the seed's plane than is allowed. */
static bool grow_chart(const struct mesh *mesh, struct chart *chart, uint32_t t, uint32_t seed)
{
    double normal[3], point[3], start[3];
    mesh_face_normal(mesh, t, normal);
    if (normalize3(normal) > 0 && dot3(normal, chart->axes[2]) < LEAST_COSINE)
        return false;
    corner_of(mesh, 3 * t, 0, point);
    corner_of(mesh, 3 * seed, 0, start);
    for (int i = 0; i < 3; i++)
        point[i] -= start[i];
    double rise = dot3(point, chart->axes[2]);
    struct chart grown = with_triangle(mesh, *chart, t);
    double box = grown.size[0] * grown.size[1];
    if (rise * rise > 0.2 * dot3(point, point) + 1e-6 * chart->area ||
        (grown.area < LEAST_FILL * box && box > 1.02 * chart->size[0] * chart->size[1]))
        return false;
    *chart = grown;
    return true;
}

/* Shelves waste least that way. */
static void lay_down(struct chart *chart)
{
    struct chart tall = *chart;
    if (tall.size[1] <= tall.size[0])
        return;
    for (int i = 0; i < 3; i++) {
        chart->axes[0][i] = tall.axes[1][i];
        chart->axes[1][i] = -tall.axes[0][i];
    }
    memcpy(chart->low, (double[]){ tall.low[1], -tall.high[0] }, sizeof chart->low);
    memcpy(chart->size, (double[]){ tall.size[1], tall.size[0] }, sizeof chart->size);
}

static int by_falling_height(const void *a, const void *b)
{
    const struct chart *first = a, *second = b;
    double difference = second->size[1] * second->weight - first->size[1] * first->weight;
    return difference                       ? (difference > 0) - (difference < 0)
           : first->number < second->number ? -1
                                            : 1;
}

static struct charting find_charts(const struct mesh *mesh, const float *weights)
{
    size_t triangles = mesh->triangle_count;
    struct charting job = { .mesh = mesh, .chart_of = xcalloc(triangles, sizeof(uint32_t)) };
    memset(job.chart_of, 0xff, triangles * sizeof(uint32_t));
    uint32_t *point_of = mesh_number_points(mesh),
             (*welded)[3] = xcalloc(triangles, sizeof *welded);
    for (size_t c = 0; c < 3 * triangles; c++)
        welded[c / 3][c % 3] = point_of[mesh->triangles[c / 3][c % 3]];
    struct mesh_edges edges = mesh_edges_of(welded, triangles, mesh->vertex_count);
    uint32_t *members = xcalloc(triangles, sizeof *members);
    for (uint32_t seed = 0; seed < triangles; seed++) {
        if (job.chart_of[seed] != NO_INDEX)
            continue;
        struct chart chart = with_triangle(mesh, start_chart(mesh, seed), seed);
        chart.weight = weights ? weights[seed] : 1;
        size_t count = 1;
        job.chart_of[members[0] = seed] = chart.number = (uint32_t)job.charts.count;
        for (size_t side = 0; side < 3 * count; side++) {
            uint32_t own = 3 * members[side / 3] + side % 3, twin = twin_side(&edges, own);
            if (twin != NO_INDEX && job.chart_of[twin / 3] == NO_INDEX &&
                side_corner(welded, own, 0) != side_corner(welded, twin, 0) &&
                (!weights || weights[twin / 3] == weights[seed]) &&
                grow_chart(mesh, &chart, twin / 3, seed))
                job.chart_of[members[count++] = twin / 3] = chart.number;
        }
        lay_down(&chart);
        *LIST_ADD(job.charts) = chart;
    }
    if (job.charts.count)
        qsort(job.charts.items, job.charts.count, sizeof *job.charts.items, by_falling_height);
    mesh_edges_free(&edges);
    free(members);
    free(welded);
    free(point_of);
    return job;
}

/* On shelves, tallest first. */
static bool pack(const struct charting *job, struct atlas *atlas, double scale)
{
    int x = 0, y = 0, shelf = 0;
    for (const struct chart *chart = job->charts.items;
         chart < job->charts.items + job->charts.count; chart++) {
        int sides[2];
        for (int i = 0; i < 2; i++)
            sides[i] = (int)fmin(chart->size[i] * chart->weight * scale, atlas->size) + 1 +
                       2 * ATLAS_MARGIN;
        if (x + sides[0] > atlas->size) {
            y += shelf;
            x = shelf = 0;
        }
        shelf = MAX(shelf, sides[1]);
        if (sides[0] > atlas->size || y + shelf > atlas->size)
            return false;
        atlas->boxes[chart->number] = (struct atlas_box){ x, y, sides[0], sides[1] };
        x += sides[0];
    }
    return true;
}

static void lay_out(const struct charting *job, struct atlas *atlas, double scale)
{
    const struct mesh *mesh = job->mesh;
    uint32_t *rank = xcalloc(job->charts.count, sizeof *rank);
    for (uint32_t c = 0; c < job->charts.count; c++)
        rank[job->charts.items[c].number] = c;
    atlas->uvs = attribute_alloc(3 * mesh->triangle_count, 2, mesh->triangle_count);
    for (uint32_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        const struct chart *chart = &job->charts.items[rank[job->chart_of[corner / 3]]];
        const struct atlas_box *box = &atlas->boxes[chart->number];
        const double middle[2] = { box->x + box->width / 2.0, box->y + box->height / 2.0 };
        double point[3];
        corner_of(mesh, corner, 0, point);
        for (int i = 0; i < 2; i++) {
            double offset = dot3(point, chart->axes[i]) - chart->low[i] - chart->size[i] / 2;
            atlas->uvs.values[2 * (size_t)corner + i] =
                (float)((middle[i] + offset * chart->weight * scale) / atlas->size);
        }
        atlas->uvs.corners[corner / 3][corner % 3] = corner;
    }
    free(rank);
}

/* Takes over or frees what the job holds. */
static bool finish(struct charting *job, struct atlas *atlas, int size)
{
    *atlas = (struct atlas){ .size = size,
                             .chart_of = job->chart_of,
                             .boxes = xcalloc(job->charts.count, sizeof *atlas->boxes),
                             .chart_count = job->charts.count };
    double fitting = 0, too_large = 0;
    for (size_t c = 0; c < job->charts.count; c++)
        too_large = fmax(too_large, job->charts.items[c].size[0] * job->charts.items[c].weight);
    too_large = too_large > 0 ? size / too_large : 1;
    for (int step = 0; step < 24; step++) {
        double middle = (fitting + too_large) / 2;
        *(pack(job, atlas, middle) ? &fitting : &too_large) = middle;
    }
    bool fits = fitting > 0 && pack(job, atlas, fitting);
    if (fits)
        lay_out(job, atlas, fitting);
    else
        atlas_free(atlas);
    free(job->charts.items);
    return fits;
}

bool atlas_make(struct atlas *atlas, const struct mesh *mesh, int size, const float *weights)
{
    struct charting job = find_charts(mesh, weights);
    return finish(&job, atlas, size);
}

struct atlas atlas_make_roomy(const struct mesh *mesh, double texel, const float *weights)
{
    struct charting job = find_charts(mesh, weights);
    struct atlas atlas;
    double needed = 0;
    for (const struct chart *chart = job.charts.items; chart < job.charts.items + job.charts.count;
         chart++)
        needed += (chart->size[0] * chart->weight / texel + 2 + 2 * ATLAS_MARGIN) *
                  (chart->size[1] * chart->weight / texel + 2 + 2 * ATLAS_MARGIN);
    double margins =
        3.0 * (2 + 2 * ATLAS_MARGIN) * (2 + 2 * ATLAS_MARGIN) * (double)job.charts.count;
    int size = LEAST_ATLAS;
    while (size < LARGEST_ATLAS &&
           (double)size * size < fmax(fmin(needed, ROOMY_ATLAS * ROOMY_ATLAS), margins))
        size *= 2;
    if (!finish(&job, &atlas, size))
        fail("the mesh has too many separate faces for an atlas of %d texels a side", size);
    return atlas;
}

void atlas_free(struct atlas *atlas)
{
    attribute_free(&atlas->uvs);
    free(atlas->chart_of);
    free(atlas->boxes);
}
