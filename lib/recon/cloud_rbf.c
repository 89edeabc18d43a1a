/* Radial basis functions in a partition of unity. Small overlapping patches each fit a triharmonic
 * spline to signed distances on both sides of their points, so the cost is linear. */
#include "base/threads.h"
#include "math/dense.h"
#include "recon/cloud_surface.h"
#include "recon/poisson.h"
#include "recon/rbf.h"

#include <math.h>

enum { UNKNOWNS = RBF_CENTERS + 4 };

/* In units of a patch's reach: how far to each side of a point the distance is given. */
static const float STANDOFF = 0.06F;

struct rbf {
    const struct iso_grid *grid;
    struct mesh points; /* in cells of the grid */
    float *counts, noise;
    LIST(struct nearest_points) members;
    struct rbf_patch *patches;
    struct box_tree tree;  /* of the patches */
    struct iso_field *far; /* for a closed surface: the field where no patch reaches */
};

/* A patch starts at each point that is not yet well inside one. */
static void choose_patches(struct rbf *rbf)
{
    struct box_tree tree = box_tree_new(rbf->points.positions, rbf->points.vertex_count, 12);
    bool *covered = xcalloc(tree.count, sizeof *covered);
    for (const struct tree_item *item = tree.items; item < tree.items + tree.count; item++) {
        if (covered[item->index])
            continue;
        struct nearest_points *near = LIST_ADD(rbf->members);
        box_tree_nearest(&tree, item->at, RBF_POINTS, INFINITY, near);
        for (int n = 0; n < near->count; n++)
            covered[near->index[n]] |= near->squared[n] < 0.25F * near->squared[near->count - 1];
    }
    free(covered);
    box_tree_free(&tree);
}

static void fit_patch(void *context, int index)
{
    const struct rbf *rbf = context;
    const struct nearest_points *near = &rbf->members.items[index];
    struct rbf_patch *patch = &rbf->patches[index];
    memcpy(patch->middle, rbf->points.positions[near->index[0]], sizeof patch->middle);
    patch->reach = fmaxf(1.15F * sqrtf(near->squared[near->count - 1]), 3.2F);
    double system[UNKNOWNS][UNKNOWNS + 1] = { { 0 } }, noise = rbf->noise / patch->reach;
    for (int c = 0; c < RBF_CENTERS; c++) {
        uint32_t point = near->index[c / 2 % near->count];
        float side = c % 2 ? STANDOFF : -STANDOFF, *center = patch->centers[c];
        for (int i = 0; i < 3; i++) {
            center[i] = (rbf->points.positions[point][i] - patch->middle[i]) / patch->reach +
                        side * cloud_normal(&rbf->points, point)[i];
            system[c][RBF_CENTERS + i] = system[RBF_CENTERS + i][c] = center[i];
        }
        system[c][UNKNOWNS - 1] = system[UNKNOWNS - 1][c] = 1;
        system[c][UNKNOWNS] = side;
        system[c][c] = 1e-4 + 60 * noise * noise / rbf->counts[point]; /* smooths */
        for (int other = 0; other < c; other++) {
            double squared = squared_distance(center, patch->centers[other]);
            system[c][other] = system[other][c] = squared * sqrt(squared);
        }
    }
    for (int i = RBF_CENTERS; i < UNKNOWNS - 1; i++)
        system[i][i] = -1e-7; /* points in a row leave a slope open */
    bool solved = reduce_rows((double *)system, UNKNOWNS, UNKNOWNS + 1);
    for (int i = 0; i < UNKNOWNS; i++)
        *(i < RBF_CENTERS ? &patch->centers[i][3] : &patch->linear[i - RBF_CENTERS]) =
            solved ? (float)system[i][UNKNOWNS] : 0;
}

static struct box patch_box(const void *context, uint32_t index)
{
    const struct rbf_patch *patch = (const struct rbf_patch *)context + index;
    struct box box;
    for (int i = 0; i < 3; i++) {
        box.low[i] = patch->middle[i] - patch->reach;
        box.high[i] = patch->middle[i] + patch->reach;
    }
    return box;
}

static struct box block_box(const struct iso_block *block)
{
    struct box box;
    for (int i = 0; i < 3; i++) {
        box.low[i] = (float)(block->first[i] - 1);
        box.high[i] = (float)(block->first[i] + block->count[i]);
    }
    return box;
}

struct blend {
    const struct rbf *rbf;
    const struct iso_block *block;
    float *values, *weights;
};

static void add_patch(void *context, uint32_t index)
{
    const struct blend *blend = context;
    ISA_PICK(rbf_add)(&blend->rbf->patches[index], blend->block, blend->values, blend->weights);
}

static void sample_block(void *context, const struct iso_block *block, float *values)
{
    const struct rbf *rbf = context;
    size_t count = (size_t)block->count[0] * block->count[1] * block->count[2];
    float *sums = xcalloc(2 * count, sizeof *sums), *weights = sums + count;
    struct box box = block_box(block);
    box_tree_visit(&rbf->tree, &box, add_patch, &(struct blend){ rbf, block, sums, weights });
    if (rbf->far)
        rbf->far->sample(rbf->far->context, block, values);
    for (size_t i = 0; i < count; i++) /* by powers of 2, which fusing cannot round otherwise */
        values[i] = rbf->far         ? (sums[i] + values[i] / 8) / (weights[i] + 0x1p-5F)
                    : weights[i] > 0 ? sums[i] / weights[i]
                                     : NAN;
    free(sums);
}

static bool is_uniform(void *context, const struct iso_block *block)
{
    const struct rbf *rbf = context;
    struct box box = block_box(block);
    return !box_tree_visit(&rbf->tree, &box, NULL, NULL) &&
           (!rbf->far || rbf->far->is_uniform(rbf->far->context, block));
}

static void take_points(struct rbf *rbf, const struct surface_job *job)
{
    const double cell = rbf->grid->step[0];
    struct mesh all = surface_points(job);
    rbf->points = cloud_thin(&all, 1.2 * cell, &rbf->counts);
    mesh_free(&all);
    for (size_t v = 0; v < rbf->points.vertex_count; v++)
        for (int i = 0; i < 3; i++)
            rbf->points.positions[v][i] =
                (float)((rbf->points.positions[v][i] - rbf->grid->origin[i]) / cell);
    rbf->noise = (float)(job->survey.noise / cell);
}

struct mesh rbf_surface(const struct surface_job *job, const struct iso_grid *grid)
{
    struct rbf rbf = { .grid = grid };
    take_points(&rbf, job);
    choose_patches(&rbf);
    size_t count = rbf.members.count;
    rbf.patches = xcalloc(count, sizeof *rbf.patches);
    parallel_for((int)count, fit_patch, &rbf);
    float(*middles)[3] = xcalloc(count, sizeof *middles);
    for (size_t i = 0; i < count; i++)
        memcpy(middles[i], rbf.patches[i].middle, sizeof *middles);
    rbf.tree = box_tree_new(middles, count, 4);
    box_tree_refit(&rbf.tree, patch_box, rbf.patches);
    free(middles);
    free(rbf.members.items);
    free(rbf.counts);
    mesh_free(&rbf.points);

    struct poisson poisson = { 0 };
    struct iso_field far = poisson_field(&poisson);
    if (!grid->open) {
        poisson = poisson_solve(job->cloud, job->areas, grid, surface_screening(job, grid));
        rbf.far = &far;
    }
    struct mesh surface = isosurface(
        grid,
        &(struct iso_field){ .sample = sample_block, .is_uniform = is_uniform, .context = &rbf });
    brick_field_free(&poisson.field);
    box_tree_free(&rbf.tree);
    free(rbf.patches);
    return surface;
}
