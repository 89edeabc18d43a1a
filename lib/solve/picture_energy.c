#include "solve/picture_energy.h"

#include "base/fail.h"

#include <math.h>

struct picture_energy picture_energy_new(const struct picture_model *model, int width, int height,
                                         int channels, const float *centres)
{
    struct picture_energy energy = { .model = *model,
                                     .channels = channels,
                                     .systems = xcalloc(channels, sizeof *energy.systems),
                                     .data = xcalloc(channels, sizeof *energy.data),
                                     .centres = xcalloc(channels, sizeof *centres) };
    struct grid_system *first = energy.systems;
    bool pinned = model->data == DATA_PINNED;
    memcpy(energy.centres, centres, channels * sizeof *centres);
    *first = grid_system_new(width, height, 1);
    for (int c = 1; c < channels; c++)
        energy.systems[c] = (struct grid_system){
            .grid = first->grid,
            .components = 1,
            .u = { grid_plane(first) },
            .a = { model->data == DATA_ROBUST ? grid_plane(first) : first->a[0] },
            .b = { grid_plane(first) },
            .right = first->right,
            .down = first->down
        };
    for (int c = 0; c < channels; c++)
        energy.data[c] = model->data == DATA_SQUARED ? energy.systems[c].b[0] : grid_plane(first);
    energy.known = pinned ? grid_plane(first) : NULL;
    energy.links[0] = pinned ? grid_plane(first) : first->right;
    energy.links[1] = pinned ? grid_plane(first) : first->down;
    return energy;
}

void picture_energy_free(struct picture_energy *energy)
{
    for (int c = 0; c < energy->channels; c++)
        grid_system_free(&energy->systems[c]);
    free(energy->systems);
    free(energy->data);
    free(energy->centres);
}

void picture_energy_put_guess(const struct picture_energy *energy, int y, float *runs,
                              size_t stride)
{
    const struct grid *grid = &energy->systems->grid;
    for (int c = 0; c < energy->channels; c++, runs += stride) {
        float centre = energy->centres[c];
        for (int x = 0; x < grid->width; x++)
            runs[x] = isnan(runs[x]) ? 0 : runs[x] - centre;
        grid_put_row(grid, energy->systems[c].u[0], y, runs);
    }
}

void picture_energy_put_data(const struct picture_energy *energy, int y, float *runs, size_t stride)
{
    const struct grid *grid = &energy->systems->grid;
    /* Any plane that is about to be filled can hold a row in plain order. */
    float *present = grid_row(grid, energy->systems->u[0], y);
    if (energy->model.data != DATA_ROBUST) {
        for (int x = 0; x < grid->width; x++)
            present[x] = isnan(runs[x]) ? 0 : 1;
        grid_put_row(grid, energy->known ? energy->known : energy->systems->a[0], y, present);
        memset(present, 0, grid->stride * sizeof *present);
    }
    picture_energy_put_guess(energy, y, runs, stride);
    for (int c = 0; c < energy->channels; c++)
        memcpy(grid_row(grid, energy->data[c], y), grid_row(grid, energy->systems[c].u[0], y),
               grid->stride * sizeof(float));
}

void picture_energy_get(const struct picture_energy *energy, int y, float *runs, size_t stride)
{
    const struct grid *grid = &energy->systems->grid;
    if (energy->known)
        ISA_PICK(picture_kernels)->restore_known(energy, y);
    for (int c = 0; c < energy->channels; c++, runs += stride) {
        float centre = energy->centres[c];
        grid_get_row(grid, energy->systems[c].u[0], y, runs);
        for (int x = 0; x < grid->width; x++)
            runs[x] += centre;
    }
}

struct linearisation {
    const struct picture_energy *energy;
    bool measure;
};

static void restore_band(void *context, int begin, int end)
{
    for (int y = begin; y < end; y++)
        ISA_PICK(picture_kernels)->restore_known(context, y);
}

static void pin_band(void *context, int begin, int end)
{
    for (int y = begin; y < end; y++)
        ISA_PICK(picture_kernels)->pin_known(context, y);
}

static struct grid_sums weigh_band(void *context, int begin, int end)
{
    const struct linearisation *job = context;
    const struct picture_kernels *kernels = ISA_PICK(picture_kernels);
    enum data_term data = job->energy->model.data;
    struct grid_sums sums = { 0 };
    for (int y = begin; y < end; y++) {
        sums.first += kernels->set_links(job->energy, y, job->measure);
        if (data == DATA_ROBUST || (data == DATA_SQUARED && job->measure))
            sums.first += kernels->weigh_data(job->energy, y, job->measure);
    }
    return sums;
}

static double linearise(void *context, bool measure)
{
    const struct picture_energy *energy = context;
    const struct grid *grid = &energy->systems->grid;
    if (energy->known)
        grid_bands(grid, restore_band, context);
    double value =
        grid_sum_bands(grid, weigh_band, &(struct linearisation){ energy, measure }).first;
    if (energy->known)
        grid_bands(grid, pin_band, context);
    return value;
}

/* What a quadratic energy of one channel comes to where its free cells are zero. */
static double energy_at_zero(const struct picture_energy *energy, int channel)
{
    const struct grid *grid = &energy->systems->grid;
    const float *f = energy->data[channel];
    double sum = 0;
    for (int y = 0; y < grid->height; y++)
        for (int x = 0; x < grid->width; x++) {
            ptrdiff_t i = grid_index(grid, x, y);
            double own = f[i], dx = f[grid_index(grid, x + 1, y)] - own,
                   dy = f[i + grid->stride] - own;
            sum += energy->known ? energy->links[0][i] * dx * dx + energy->links[1][i] * dy * dy
                                 : own * own;
        }
    return sum;
}

bool picture_energy_minimise(struct picture_energy *energy, const struct solver *solver, int sweeps)
{
    if (energy->model.softness > 0 || energy->model.data == DATA_ROBUST) {
        struct solver inner = *solver;
        inner.iterations = solver_iterations_like(solver->method, sweeps);
        inner.tolerance = 0;
        return grid_minimise(&(struct grid_energy){ energy->systems, energy->channels, linearise,
                                                    energy, solver->iterations, solver->tolerance },
                             &inner);
    }
    bool converged = true;
    linearise(energy, false);
    for (int c = 0; c < energy->channels; c++) {
        energy->systems[c].constant = solver->trace ? energy_at_zero(energy, c) : 0;
        converged &= grid_solve(&energy->systems[c], solver);
    }
    return converged;
}

void check_converged(bool converged, const struct solver *asked)
{
    if (!converged && !asked->iterations &&
        (asked->tolerance > 0 || asked->method != SOLVER_FASTEST))
        WARN_ONCE("the solver stopped short of its tolerance; raise --iterations, or choose "
                  "another --solver");
}
