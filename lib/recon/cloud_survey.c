#include "recon/cloud_survey.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "geometry/mesh_edit.h"
#include "math/ranking.h"
#include "math/vector3.h"

enum { NEIGHBORS = 20, NOISY_NEIGHBORS = 36, PROBES = 500, LEAST_SUPPORT = 1000, LEAF = 12 };

/* Roughness over the number of neighbours is the variance of a plane's slope: here, 4 degrees. */
static const double SLOPE_VARIANCE = 0.005;

struct surveying {
    const struct mesh *cloud;
    struct cloud_survey *survey;
    struct box_tree support;
    int wanted;
};

static struct box_tree random_share(const struct mesh *cloud, size_t stride)
{
    LIST(uint32_t) chosen = { 0 };
    for (size_t first = 0; first + stride <= cloud->vertex_count; first += stride)
        *LIST_ADD(chosen) = (uint32_t)(first + scramble((uint32_t)first + 1) % stride);
    float(*points)[3] = xcalloc(chosen.count, sizeof *points);
    for (size_t i = 0; i < chosen.count; i++)
        memcpy(points[i], cloud->positions[chosen.items[i]], sizeof *points);
    struct box_tree tree = box_tree_new(points, chosen.count, LEAF);
    for (size_t i = 0; i < chosen.count; i++)
        tree.items[i].index = chosen.items[tree.items[i].index];
    free(points);
    free(chosen.items);
    return tree;
}

static struct point_patch patch_at(const struct surveying *job, uint32_t point, float likely_radius,
                                   uint32_t *links)
{
    const float *at = job->cloud->positions[point];
    struct nearest_points near;
    if (!box_tree_nearest_within(&job->support, at, job->wanted, 1.2F * likely_radius, &near))
        box_tree_nearest(&job->support, at, job->wanted, INFINITY, &near);
    struct plane_fit fit = fit_plane(job->cloud->positions, near.index, near.count);
    const double *variances = fit.variances;
    const double away[3] = { at[0] - fit.center[0], at[1] - fit.center[1], at[2] - fit.center[2] };
    /* Points along one scan line leave the plane as open as noise does. */
    double roughness = variances[1] > 0.01 * variances[2] ? variances[0] / variances[1] : 1;
    int skipped = near.index[0] == point, others = near.count - skipped;
    for (int i = 0; links && i < SURVEY_LINKS; i++)
        links[i] = near.index[skipped + (i < 3 ? MIN(i, others - 1) : (others - 1) * (i - 1) / 5)];
    return (struct point_patch){
        .normal = { (float)fit.normal[0], (float)fit.normal[1], (float)fit.normal[2] },
        .radius = sqrtf(near.squared[near.count - 1]),
        /* A disc's variance each way is a quarter of its squared radius. */
        .area = (float)(4 * M_PI * sqrt(variances[1] * variances[2]) / (near.count - 1) /
                        (double)job->survey->stride),
        .thickness = (float)sqrt(variances[0]),
        .roughness = (float)roughness,
        .offset = (float)fabs(dot3(away, fit.normal)),
        .witness = near.index[near.count / 2],
    };
}

static void survey_range(void *context, size_t begin, size_t end)
{
    const struct surveying *job = context;
    float radius = 0;
    for (size_t i = begin; i < end; i++) {
        uint32_t point = job->survey->tree.items[i].index;
        job->survey->patches[point] = patch_at(job, point, radius, job->survey->links[point]);
        radius = job->survey->patches[point].radius;
    }
}

static void set_stride(struct surveying *job, size_t stride)
{
    if (job->survey->stride > 1)
        box_tree_free(&job->support);
    job->survey->stride = stride;
    job->support = stride > 1 ? random_share(job->cloud, stride) : job->survey->tree;
}

/* The least stride at which most neighbourhoods are flat, or else the flattest. */
static void choose_stride(struct surveying *job)
{
    size_t count = job->cloud->vertex_count, best = 1;
    double least = INFINITY;
    for (size_t stride = 1; stride == 1 || count / stride >= LEAST_SUPPORT;) {
        if (stride != job->survey->stride)
            set_stride(job, stride);
        float probes[PROBES];
        for (size_t i = 0; i < PROBES; i++)
            probes[i] =
                patch_at(job, job->survey->tree.items[i * count / PROBES].index, 0, NULL).roughness;
        double roughness = quantile_of(probes, PROBES, 0.5);
        best = roughness < 0.9 * least ? stride : best;
        least = MIN(least, roughness);
        if (roughness < SLOPE_VARIANCE * job->wanted || count < LEAST_SUPPORT)
            break;
        if (job->wanted < NOISY_NEIGHBORS)
            job->wanted = NOISY_NEIGHBORS;
        else
            stride += stride < 4 ? 1 : stride / 2;
    }
    if (best != job->survey->stride)
        set_stride(job, best);
}

/* On a surface, a point's share of the area is the same whether few neighbours measure it or many.
 * Among clumps, as from a still camera's frames, few see too little, and yet they look flat. */
static double clumped_share(const struct surveying *job)
{
    const struct box_tree *tree = &job->survey->tree;
    struct surveying few = *job, many = *job;
    few.wanted = NEIGHBORS / 2;
    many.wanted = MAX_NEAREST;
    double votes = 0;
    for (size_t i = 0; i < PROBES; i++) {
        uint32_t point = tree->items[i * tree->count / PROBES].index;
        votes += patch_at(&many, point, 0, NULL).area > 1.5 * patch_at(&few, point, 0, NULL).area;
    }
    return votes / PROBES;
}

/* Widens the stride while most points are in clumps. Returns whether it did. */
static bool step_over_clumps(struct surveying *job)
{
    bool clumped = false;
    while (job->support.count >= 4 * MAX_NEAREST && clumped_share(job) > (clumped ? 0.55 : 0.7)) {
        set_stride(job, 2 * job->survey->stride);
        clumped = true;
    }
    return clumped;
}

/* Heaps of equal points have no extent, and are left out. */
static float median_field(const struct cloud_survey *survey, size_t offset)
{
    float values[8 * PROBES];
    size_t count = 0;
    for (size_t i = 0; i < COUNT(values); i++) {
        const struct point_patch *patch =
            &survey->patches[survey->tree.items[i * survey->tree.count / COUNT(values)].index];
        if (patch->area > 0)
            memcpy(&values[count++], (const char *)patch + offset, sizeof(float));
    }
    return (float)quantile_of(values, count, 0.5);
}

static struct cloud_survey survey_with_tree(const struct mesh *cloud, struct box_tree tree,
                                            int neighbors)
{
    size_t count = cloud->vertex_count;
    struct cloud_survey survey = { .patches = xcalloc(count, sizeof *survey.patches),
                                   .links = xcalloc(count, sizeof *survey.links),
                                   .tree = tree };
    struct surveying job = { cloud, &survey, .wanted = (int)CLAMP(count / 12, 6, NEIGHBORS) };
    bool clumped = false;
    if (neighbors) {
        neighbors = (int)MIN((size_t)neighbors, count);
        set_stride(&job, divide_up(neighbors, MAX_NEAREST));
        job.wanted = neighbors / (int)survey.stride;
    } else {
        choose_stride(&job);
        clumped = step_over_clumps(&job);
    }
    parallel_ranges(count, 2048, survey_range, &job);
    if (survey.stride > 1)
        box_tree_free(&job.support);
    survey.spacing = sqrtf(median_field(&survey, offsetof(struct point_patch, area)));
    survey.noise = median_field(&survey, offsetof(struct point_patch, thickness));
    survey.radius = median_field(&survey, offsetof(struct point_patch, radius));
    survey.clump_spacing = clumped ? survey.spacing * sqrtf((float)survey.stride) : 0;
    return survey;
}

struct cloud_survey survey_cloud(const struct mesh *cloud, int neighbors)
{
    return survey_with_tree(cloud, box_tree_new(cloud->positions, cloud->vertex_count, LEAF),
                            neighbors);
}

static struct cloud_survey survey_sorted(struct mesh *cloud)
{
    struct box_tree tree = box_tree_new(cloud->positions, cloud->vertex_count, LEAF);
    float(*arrays[])[3] = { cloud->positions, cloud->colors,
                            cloud->normals.count ? (void *)cloud->normals.values : NULL };
    float(*former)[3] = xcalloc(tree.count, sizeof *former);
    for (int a = 0; a < COUNT(arrays); a++) {
        if (a > 0 && !arrays[a])
            continue;
        memcpy(former, arrays[a], tree.count * sizeof *former);
        for (size_t v = 0; v < tree.count; v++)
            memcpy(arrays[a][v], former[tree.items[v].index], sizeof *former);
    }
    free(former);
    for (size_t v = 0; v < tree.count; v++)
        tree.items[v].index = (uint32_t)v;
    return survey_with_tree(cloud, tree, 0);
}

struct cloud_survey survey_and_sort_cloud(struct mesh *cloud)
{
    struct cloud_survey survey = survey_sorted(cloud);
    if (!(survey.clump_spacing > 0))
        return survey;
    struct mesh merged = cloud_thin(cloud, survey.clump_spacing, NULL);
    mesh_free(cloud);
    *cloud = merged;
    survey_free(&survey);
    return survey_sorted(cloud);
}

void survey_free(struct cloud_survey *survey)
{
    free(survey->patches);
    free(survey->links);
    box_tree_free(&survey->tree);
}

bool survey_is_stray(const struct cloud_survey *survey, size_t point, double sigmas)
{
    const struct point_patch *patch = &survey->patches[point];
    const struct point_patch *witness = &survey->patches[patch->witness];
    double spread = fmax(fmaxf(survey->noise, witness->thickness), 0.08 * witness->radius);
    return patch->offset > sigmas * spread ||
           patch->radius > (1.5 + sigmas / 4) * fmaxf(witness->radius, survey->radius) ||
           (patch->radius > (1 + sigmas / 4) * survey->radius &&
            fmaxf(patch->roughness, witness->roughness) > 0.15);
}

void survey_drop_strays(struct mesh *cloud, const struct cloud_survey *survey, double sigmas)
{
    bool *keep = xcalloc(cloud->vertex_count, sizeof *keep);
    for (size_t v = 0; v < cloud->vertex_count; v++)
        keep[v] = !survey_is_stray(survey, v, sigmas);
    mesh_keep_vertices(cloud, keep);
    mesh_find_bounds(cloud);
    free(keep);
}
