#include "solve/fields.h"

#include "solve/solver_kernels.h"

#include <math.h>

float *const *spare_field(struct grid_system *system, enum spare which)
{
    for (int c = 0; c < system->components; c++)
        if (!system->spare[which][c])
            system->spare[which][c] = grid_plane(system);
    return system->spare[which];
}

struct operands {
    const struct grid_system *system;
    float *const *x, *const *other, *const *out;
    float keep, gain;
};

static struct grid_sums residual_band(void *context, int begin, int end)
{
    const struct operands *job = context;
    struct grid_sums sums = { 0 };
    for (int y = begin; y < end; y++) {
        struct grid_sums row =
            ISA_PICK(solver_kernels)->residual(job->system, y, job->x, job->other, job->out);
        sums.first += row.first;
        sums.second += row.second;
    }
    return sums;
}

struct grid_sums field_residual(const struct grid_system *system, float *const *x, float *const *b,
                                float *const *out)
{
    return grid_sum_bands(&system->grid, residual_band,
                          &(struct operands){ .system = system, .x = x, .other = b, .out = out });
}

static void divide_band(void *context, int begin, int end)
{
    const struct operands *job = context;
    for (int y = begin; y < end; y++)
        ISA_PICK(solver_kernels)->divide(job->system, y, job->x, job->out);
}

void field_divide(const struct grid_system *system, float *const *r, float *const *out)
{
    grid_bands(&system->grid, divide_band,
               &(struct operands){ .system = system, .x = r, .out = out });
}

static void mix_band(void *context, int begin, int end)
{
    const struct operands *job = context;
    const struct grid *grid = &job->system->grid;
    size_t count = (end - begin) * grid->stride;
    for (int c = 0; c < job->system->components; c++) {
        float *out = grid_row(grid, job->out[c], begin);
        if (job->x)
            ISA_PICK(solver_kernels)
                ->mix(out, job->keep, grid_row(grid, job->x[c], begin), job->gain, count);
        else
            memset(out, 0, count * sizeof *out);
    }
}

void field_mix(const struct grid_system *system, float *const *out, double keep, float *const *in,
               double gain)
{
    grid_bands(&system->grid, mix_band,
               &(struct operands){ system, in, NULL, out, (float)keep, (float)gain });
}

static struct grid_sums dots_band(void *context, int begin, int end)
{
    const struct operands *job = context;
    const struct solver_kernels *kernels = ISA_PICK(solver_kernels);
    size_t stride = job->system->grid.stride;
    struct grid_sums sums = { 0 };
    for (int c = 0; c < job->system->components; c++)
        for (size_t i = begin * stride; i < end * stride; i += stride) {
            sums.first += kernels->dot(job->x[c] + i, job->other[c] + i, stride);
            if (job->out)
                sums.second += kernels->dot(job->x[c] + i, job->out[c] + i, stride);
        }
    return sums;
}

struct grid_sums field_dots(const struct grid_system *system, float *const *x, float *const *first,
                            float *const *second)
{
    return grid_sum_bands(
        &system->grid, dots_band,
        &(struct operands){ .system = system, .x = x, .other = first, .out = second });
}

double best_step(const struct grid_system *system, float *const *direction, float *const *r)
{
    double curvature = -field_residual(system, direction, NULL, NULL).second;
    double step = field_dots(system, direction, r, NULL).first / curvature;
    return curvature > 0 && isfinite(step) ? step : 0;
}
