#include "base/memory.h"
#include "base/threads.h"
#include "geometry/mesh_edit.h"
#include "math/vector3.h"
#include "recon/cloud_surface.h"
#include "segment/sets.h"

#include <math.h>

/* In spacings. Random points leave a gap as wide as HOLE at about one place in 10^8. Only at the
 * rim of such a gap, where a scan ends, is the surface cut back to RIM. */
static const float HOLE = 2.5F, RIM = 0.45F;
enum { MOST_RIM_ROUNDS = 64, COLOR_POINTS = 6, SPECK_POINTS = 30 };

struct finishing {
    const struct surface_job *job;
    struct mesh *surface;
    float slack;
    float *gaps;  /* by vertex: to the nearest point, in spacings */
    float *areas; /* of a point there */
    bool paints;
};

static void blend_colors(const struct finishing *work, size_t vertex,
                         const struct nearest_points *near)
{
    float sums[3] = { 0 }, total = 0;
    float soft = 0.2F * near->squared[near->count - 1] + 0.01F * work->areas[vertex];
    for (int n = 0; n < near->count; n++) {
        float weight = soft / (near->squared[n] + soft);
        weight *= work->job->areas[near->index[n]] > 0 ? weight : 1e-6F;
        total += weight;
        for (int i = 0; i < 3; i++)
            sums[i] += weight * work->job->cloud->colors[near->index[n]][i];
    }
    for (int i = 0; i < 3; i++)
        work->surface->colors[vertex][i] = sums[i] / total;
}

static void inspect_range(void *context, size_t begin, size_t end)
{
    const struct finishing *work = context;
    const struct surface_job *job = work->job;
    const struct mesh *surface = work->surface;
    for (size_t v = begin; v < end; v++) {
        float at[3];
        for (int i = 0; i < 3; i++)
            at[i] = (float)(surface->origin[i] + surface->positions[v][i]);
        struct nearest_points near;
        box_tree_nearest(&job->survey.tree, at, work->paints ? COLOR_POINTS : 2, INFINITY, &near);
        work->gaps[v] = INFINITY;
        work->areas[v] = job->survey.spacing * job->survey.spacing;
        for (int n = near.count - 1; n >= 0; n--) {
            uint32_t point = near.index[n];
            if (!(job->areas[point] > 0))
                continue;
            /* One estimate of the area is uncertain, and an outlier's is large. */
            float other = job->survey.patches[job->survey.patches[point].witness].area;
            float area = MIN(MAX(job->areas[point], other), 3 * other);
            work->areas[v] = area > 0 ? area : job->areas[point];
            work->gaps[v] = fminf(work->gaps[v],
                                  (sqrtf(near.squared[n]) - work->slack) / sqrtf(work->areas[v]));
        }
        if (work->paints && near.count)
            blend_colors(work, v, &near);
    }
}

/* By vertex: whether it is in a hole, or on a border that overshoots the points. Round an inner
 * vertex each neighbour is met twice, so their numbers cancel. */
static bool *first_cuts(const struct mesh *surface, const float *gaps)
{
    uint32_t *unpaired = xcalloc(surface->vertex_count, sizeof *unpaired);
    for (size_t t = 0; t < surface->triangle_count; t++) {
        const uint32_t *corners = surface->triangles[t];
        for (int i = 0; i < 3; i++)
            unpaired[corners[i]] ^= corners[(i + 1) % 3] ^ corners[(i + 2) % 3];
    }
    bool *is_cut = xcalloc(surface->vertex_count, sizeof *is_cut);
    for (size_t v = 0; v < surface->vertex_count; v++)
        is_cut[v] = gaps[v] > (unpaired[v] ? RIM : HOLE);
    free(unpaired);
    return is_cut;
}

/* The cut spreads only towards the points, so it cannot run on through the gaps between them. */
static void mark_supported(const struct finishing *work, bool *keep)
{
    const struct mesh *surface = work->surface;
    const float *gaps = work->gaps;
    bool *is_cut = first_cuts(surface, gaps), spreads = true;
    LIST(const uint32_t *) doubtful = { 0 };
    for (size_t t = 0; t < surface->triangle_count; t++) {
        const uint32_t *c = surface->triangles[t];
        if (MAX(MAX(gaps[c[0]], gaps[c[1]]), gaps[c[2]]) > RIM &&
            !(is_cut[c[0]] && is_cut[c[1]] && is_cut[c[2]]))
            *LIST_ADD(doubtful) = c;
    }
    for (int round = 0; round < MOST_RIM_ROUNDS && spreads; round++) {
        spreads = false;
        for (size_t side = 0; side < 3 * doubtful.count; side++) {
            uint32_t a = doubtful.items[side / 3][side % 3],
                     b = doubtful.items[side / 3][(side + 1) % 3];
            uint32_t further = gaps[a] > gaps[b] ? a : b, nearer = a + b - further;
            if (is_cut[further] && !is_cut[nearer] && gaps[nearer] > RIM)
                spreads = is_cut[nearer] = true;
        }
    }
    for (size_t t = 0; t < surface->triangle_count; t++)
        for (int i = 0; i < 3; i++)
            keep[t] &= !is_cut[surface->triangles[t][i]];
    free(doubtful.items);
    free(is_cut);
}

/* Pieces that few points vouch for, unless there is no larger one. */
static void unmark_specks(const struct finishing *work, bool *keep)
{
    const struct mesh *surface = work->surface;
    int32_t *parents = xcalloc(surface->vertex_count, sizeof *parents);
    float *support = xcalloc(surface->vertex_count, sizeof *support), most = 0;
    for (size_t v = 0; v < surface->vertex_count; v++)
        parents[v] = (int32_t)v;
    for (size_t t = 0; t < surface->triangle_count; t++)
        for (int i = 1; i < 3 && keep[t]; i++)
            sets_join(parents, (int32_t)surface->triangles[t][0],
                      (int32_t)surface->triangles[t][i]);
    for (size_t t = 0; t < surface->triangle_count; t++) {
        uint32_t corner = surface->triangles[t][0];
        if (!keep[t] || work->gaps[corner] > HOLE)
            continue;
        double normal[3];
        mesh_face_normal(surface, t, normal);
        float *sum = &support[set_root(parents, (int32_t)corner)];
        *sum += (float)(normalize3(normal) / 2 / work->areas[corner]);
        most = MAX(most, *sum);
    }
    float least = work->job->settings->only_largest
                      ? nextafterf(most, 0)
                      : MIN(SPECK_POINTS * (float)work->job->survey.stride, most / 8);
    for (size_t t = 0; t < surface->triangle_count; t++)
        keep[t] &= support[set_root(parents, (int32_t)surface->triangles[t][0])] > least;
    free(parents);
    free(support);
}

void finish_surface(const struct surface_job *job, struct mesh *surface, double slack)
{
    if (!surface->triangle_count)
        return;
    struct finishing work = { job,
                              surface,
                              (float)slack,
                              xcalloc(surface->vertex_count, sizeof(float)),
                              xcalloc(surface->vertex_count, sizeof(float)),
                              job->cloud->colors && !surface->colors };
    if (work.paints)
        mesh_alloc_colors(surface);
    parallel_ranges(surface->vertex_count, 4096, inspect_range, &work);
    bool *keep = memset(xmalloc(surface->triangle_count), true, surface->triangle_count);
    if (!job->settings->closed)
        mark_supported(&work, keep);
    unmark_specks(&work, keep);
    mesh_keep_triangles(surface, keep);
    free(keep);
    free(work.gaps);
    free(work.areas);
}
