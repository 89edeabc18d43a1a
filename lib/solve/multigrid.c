#include "solve/multigrid.h"

#include "solve/fields.h"
#include "solve/solver_kernels.h"

#include <math.h>

enum { SMOOTHING_SWEEPS = 2 };
#define MAX_GAIN 2.0 /* a singular system may ask for any */

struct transfer {
    const struct grid_system *fine;
    float gain;
    float *const *out;
};

/* Bands are those of the finer grid, where the work is. */
static void coarsen_band(void *context, int begin, int end)
{
    for (int y = (begin + 1) / 2; y < (end + 1) / 2; y++)
        ISA_PICK(solver_kernels)->coarsen(context, y);
}

static void restrict_band(void *context, int begin, int end)
{
    const struct transfer *job = context;
    for (int y = (begin + 1) / 2; y < (end + 1) / 2; y++)
        ISA_PICK(solver_kernels)->restrict_residual(job->fine, y);
}

static void correct_band(void *context, int begin, int end)
{
    const struct transfer *job = context;
    for (int y = begin; y < end; y++)
        ISA_PICK(solver_kernels)->correct(job->fine, y, job->gain);
}

static void interpolate_band(void *context, int begin, int end)
{
    const struct transfer *job = context;
    for (int y = begin; y < end; y++)
        ISA_PICK(solver_kernels)->interpolate(job->fine, y, job->out);
}

void multigrid_prepare(struct grid_system *system)
{
    for (; system->grid.width > 1 || system->grid.height > 1; system = system->coarser) {
        if (!system->coarser) {
            system->coarser = xmalloc(sizeof *system);
            *system->coarser = grid_system_new((system->grid.width + 1) / 2,
                                               (system->grid.height + 1) / 2, system->components);
        }
        grid_bands(&system->grid, coarsen_band, system);
    }
}

/* Corrections are constant over a block, so they never leak across a weak link between blocks. The
 * coarser links are half of what such a field would feel, and scaling it to be best for the coarser
 * energy then means that it cannot raise the finer one, whatever the weights. */
void multigrid_cycle(const struct grid_system *system, int visits)
{
    const struct grid_system *coarser = system->coarser;
    grid_relax(system, SMOOTHING_SWEEPS, 1);
    if (!coarser)
        return;
    grid_bands(&system->grid, restrict_band, &(struct transfer){ .fine = system });
    for (int i = 0; i < visits; i++)
        multigrid_cycle(coarser, visits);
    float gain = (float)fmin(fmax(best_step(coarser, coarser->u, coarser->b), 0), MAX_GAIN);
    grid_bands(&system->grid, correct_band, &(struct transfer){ .fine = system, .gain = gain });
    grid_relax(system, SMOOTHING_SWEEPS, 1);
}

static void climb(struct grid_system *system, int depth,
                  void (*improve)(struct grid_system *level, int depth))
{
    if (!system->coarser)
        return;
    float *const *step = spare_field(system, SPARE_STEP), *const *r = system->b;
    grid_bands(&system->grid, restrict_band, &(struct transfer){ .fine = system });
    climb(system->coarser, depth + 1, improve);
    improve(system->coarser, depth + 1);
    grid_bands(&system->grid, interpolate_band, &(struct transfer){ .fine = system, .out = step });
    if (depth == 0) {
        r = spare_field(system, SPARE_RESIDUAL);
        field_residual(system, system->u, system->b, r);
    }
    field_mix(system, system->u, 1, step, fmin(fmax(best_step(system, step, r), 0), MAX_GAIN));
}

void multigrid_climb(struct grid_system *system,
                     void (*improve)(struct grid_system *level, int depth))
{
    climb(system, 0, improve);
}
