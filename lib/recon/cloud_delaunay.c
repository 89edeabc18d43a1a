/* The surface between the Delaunay tetrahedra that are inside and those that are outside. The
 * normals at a tetrahedron's corners say on which side the centre of its empty sphere lies. */
#include "base/fail.h"
#include "base/memory.h"
#include "base/random.h"
#include "geometry/mesh_edges.h"
#include "geometry/mesh_edit.h"
#include "geometry/tetrahedra.h"
#include "math/vector3.h"
#include "recon/cloud_surface.h"

enum { MOST_POINTS = 2000000, SMOOTHING_ROUNDS = 8, REPAIR_ROUNDS = 30, FAR_CORNERS = 8 };

/* In spacings: the longest side of a face of an open surface. */
static const double LONGEST_SIDE = 6;

struct carving {
    const struct surface_job *job;
    struct mesh points;
    float *spacings;
    double (*sites)[3]; /* the points, shaken, and then the far corners */
    struct tetrahedron *cells;
    int count;
    float *votes; /* by cell, from -1 for outside to 1 */
    bool *inside, *repaired;
    LIST(int) faces; /* 4 * the cell inside + its corner opposite */
};

/* Shaking settles grids and spheres, where many points share a sphere. The far corners give flat
 * clouds a volume. */
static void place_sites(struct carving *work)
{
    const struct mesh *points = &work->points;
    const struct cloud_survey *survey = &work->job->survey;
    size_t count = points->vertex_count;
    double size = mesh_size(points);
    work->sites = xcalloc(count + FAR_CORNERS, sizeof *work->sites);
    work->spacings = xcalloc(count, sizeof *work->spacings);
    for (size_t v = 0; v < count + FAR_CORNERS; v++) {
        for (int i = 0; i < 3; i++) {
            double shake = random_unit(random_key(0, i), (uint32_t)v) - 0.5;
            work->sites[v][i] = v >= count ? ((v - count) >> i & 1 ? 2 : -2) + 0.1 * shake
                                           : (points->positions[v][i] -
                                              ((double)points->low[i] + points->high[i]) / 2 +
                                              2e-3 * survey->spacing * shake) /
                                                 size;
        }
        if (v >= count)
            continue;
        struct nearest_points near;
        box_tree_nearest(&survey->tree, points->positions[v], 1, INFINITY, &near);
        work->spacings[v] =
            (float)((sqrtf(survey->patches[near.index[0]].area) + survey->noise / 2) / size);
    }
}

static void edge_of(double edge[3], const struct carving *work, int from, int to)
{
    for (int i = 0; i < 3; i++)
        edge[i] = work->sites[to][i] - work->sites[from][i];
}

static float vote_on(const struct carving *work, const struct tetrahedron *cell)
{
    double edges[3][3], inverse[3][3], center[3] = { 0 }, sum = 0;
    for (int e = 0; e < 3; e++)
        edge_of(edges[e], work, cell->corners[0], cell->corners[e + 1]);
    invert3x3(inverse, edges);
    for (int i = 0; i < 3; i++)
        for (int e = 0; e < 3; e++)
            center[i] += inverse[i][e] * dot3(edges[e], edges[e]) / 2;
    int voters = 0;
    for (int c = 0; c < 4; c++) {
        if ((size_t)cell->corners[c] >= work->points.vertex_count)
            continue;
        const float *normal = cloud_normal(&work->points, cell->corners[c]);
        for (int i = 0; i < 3; i++)
            sum += normal[i] * ((c ? edges[c - 1][i] : 0) - center[i]);
        voters++;
    }
    double vote = sum / (voters * sqrt(dot3(center, center)));
    return (voters < 4 && work->job->settings->closed) || !voters ? -INFINITY
           : isfinite(vote)                                       ? (float)vote
                                                                  : 0;
}

/* Points away from the opposite corner, and is twice the area long. `corners` wind to suit. */
static double face_of(const struct carving *work, int face, uint32_t corners[3])
{
    const int *all = work->cells[face / 4].corners;
    double edges[3][3], normal[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = (uint32_t)all[(face + 1 + i) % 4];
        edge_of(edges[i], work, all[(face + 1) % 4], all[(face + 2 + i) % 4]);
    }
    cross3(normal, edges[0], edges[1]);
    if (dot3(normal, edges[2]) > 0) {
        corners[1] = corners[2];
        corners[2] = (uint32_t)all[(face + 2) % 4];
    }
    return normalize3(normal);
}

/* Where the vote is weak, as in slivers and noise, the side that gives less area wins. */
static void smooth_sides(struct carving *work)
{
    for (int round = 0, changes = 1; round < SMOOTHING_ROUNDS && changes; round++) {
        changes = 0;
        for (int c = 0; c < work->count; c++) {
            double balance = 0, total = 0;
            for (int i = 0; i < 4 && fabsf(work->votes[c]) < 0.7F; i++) {
                int other = work->cells[c].neighbors[i];
                double area = face_of(work, 4 * c + i, (uint32_t[3]){ 0 });
                balance += other >= 0 && work->inside[other] ? area : -area;
                total += area;
            }
            bool inside = work->votes[c] + (total > 0 ? balance / total : 0) > 0;
            changes += inside != work->inside[c];
            work->inside[c] = inside;
        }
    }
}

static bool is_supported(const struct carving *work, const uint32_t corners[3])
{
    double longest = 0, spacing = 0, edge[3];
    for (int i = 0; i < 3; i++) {
        if (corners[i] >= work->points.vertex_count)
            return false;
        edge_of(edge, work, (int)corners[i], (int)corners[(i + 1) % 3]);
        longest = fmax(longest, normalize3(edge));
        spacing = fmax(spacing, work->spacings[corners[i]]);
    }
    return work->job->settings->closed || longest < LONGEST_SIDE * spacing;
}

static void collect_faces(struct carving *work)
{
    uint32_t corners[3];
    work->faces.count = 0;
    for (int face = 0; face < 4 * work->count; face++) {
        int other = work->cells[face / 4].neighbors[face % 4];
        if (!work->inside[face / 4] || other < 0 || work->inside[other])
            continue;
        face_of(work, face, corners);
        if (is_supported(work, corners))
            *LIST_ADD(work->faces) = face;
    }
    struct mesh *mesh = &work->points;
    mesh->triangle_count = work->faces.count;
    mesh->triangles =
        xrealloc(mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles + BUFFER_SLACK);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        face_of(work, work->faces.items[t], mesh->triangles[t]);
}

/* At each edge with more than two faces, the least certain cell changes sides. One that has been
 * filled stays so, which ends the matter. */
static bool repair_edges(struct carving *work)
{
    const struct mesh *mesh = &work->points;
    struct mesh_edges edges =
        mesh_edges_of(mesh->triangles, mesh->triangle_count, mesh->vertex_count);
    bool changed = false;
    for (size_t e = 0; e < edges.count; e++) {
        int weakest = -1;
        float least = INFINITY;
        bool stands = edge_side_count(&edges, e) > 2;
        for (uint32_t s = edges.first_side[e]; s < edges.first_side[e + 1] && stands; s++) {
            int face = work->faces.items[edges.sides[s] / 3];
            const int pair[2] = { face / 4, work->cells[face / 4].neighbors[face % 4] };
            stands = work->inside[pair[0]] && !work->inside[pair[1]];
            for (int i = work->repaired[pair[0]]; i < 2; i++) {
                float certainty = i ? -work->votes[pair[i]] : work->votes[pair[i]];
                weakest = certainty < least ? pair[i] : weakest;
                least = fminf(least, certainty);
            }
        }
        if (stands && weakest >= 0) {
            work->inside[weakest] ^= true;
            changed = work->repaired[weakest] = true;
        }
    }
    mesh_edges_free(&edges);
    return changed;
}

/* The tetrahedra of a flat sheet are slivers, and their skin is no answer. */
static void require_solid(const struct mesh *surface, double spacing)
{
    double area, volume;
    mesh_measure(surface, &area, &volume);
    if (!(fabs(volume) > 0.05 * spacing * area))
        fail_no_answer("the points enclose no volume; leave out --close, or use --method poisson");
}

struct mesh delaunay_surface(const struct surface_job *job)
{
    struct carving work = { .job = job };
    struct mesh all = surface_points(job);
    work.points = cloud_thin(&all, 0.02 * job->survey.spacing, NULL); /* merges repeated points */
    mesh_free(&all);
    if (work.points.vertex_count > MOST_POINTS)
        fail("--method delaunay takes up to %d points, not %zu; use cloudfilter --thin first",
             MOST_POINTS, work.points.vertex_count);
    place_sites(&work);
    work.cells =
        delaunay_tetrahedra(work.sites, (int)work.points.vertex_count + FAR_CORNERS, &work.count);
    work.votes = xcalloc(work.count, sizeof *work.votes);
    work.inside = xcalloc(work.count, sizeof *work.inside);
    work.repaired = xcalloc(work.count, sizeof *work.repaired);
    for (int c = 0; c < work.count; c++) {
        work.votes[c] = vote_on(&work, &work.cells[c]);
        work.inside[c] = work.votes[c] > 0;
    }
    smooth_sides(&work);
    collect_faces(&work);
    for (int round = 0; round < REPAIR_ROUNDS && work.faces.count && repair_edges(&work); round++)
        collect_faces(&work);
    struct mesh surface = work.points;
    attribute_free(&surface.normals);
    memset(surface.origin, 0, sizeof surface.origin);
    mesh_drop_unused_vertices(&surface);
    mesh_find_bounds(&surface);
    if (job->settings->closed)
        require_solid(&surface, job->survey.spacing);
    void *blocks[] = { work.spacings, work.sites,    work.cells,      work.votes,
                       work.inside,   work.repaired, work.faces.items };
    for (int i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
    finish_surface(job, &surface, 0);
    return surface;
}
