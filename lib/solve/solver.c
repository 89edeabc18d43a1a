#include "solve/solver.h"

#include "base/progress.h"
#include "solve/fields.h"
#include "solve/iteration.h"

#include <math.h>

const char *const solver_names[] = { "fastest", "jacobi",      "gauss-seidel",   "sor",
                                     "cg",      "diagonal-cg", "multigrid-cg",   "cascadic",
                                     "v-cycle", "w-cycle",     "full-multigrid", "descent",
                                     NULL };

enum { MAX_STALLS = 20 };
#define ROUNDING 1e-12 /* of the square of b */

int solver_iterations_like(enum solver_method method, int sweeps)
{
    switch (method) {
    case SOLVER_SOR:
        return sweeps;
    case SOLVER_JACOBI:
    case SOLVER_DESCENT:
        return 12 * sweeps;
    case SOLVER_GAUSS_SEIDEL:
    case SOLVER_CG:
        return 5 * sweeps;
    case SOLVER_DIAGONAL_CG:
    case SOLVER_CASCADIC:
        return 2 * sweeps;
    default:
        return divide_up(sweeps, 5);
    }
}

/* Adds the time since the last call to the trace, or drops it. */
static void lap(struct solver_trace *trace, double *since, bool counts)
{
    if (!trace)
        return;
    double time = seconds_now();
    if (counts)
        trace->seconds += time - *since;
    *since = time;
}

/* In doubles, since the terms nearly cancel. */
static struct grid_sums energy_band(void *context, int begin, int end)
{
    const struct grid_system *s = context;
    double sum = 0;
    for (int y = begin; y < end; y++)
        for (int x = 0; x < s->grid.width; x++) {
            ptrdiff_t i = grid_index(&s->grid, x, y), next = grid_index(&s->grid, x + 1, y);
            for (int c = 0; c < s->components; c++) {
                double u = s->u[c][i], dx = s->u[c][next] - u, dy = s->u[c][i + s->grid.stride] - u;
                sum += u * (s->a[c ? 2 : 0][i] * u - 2.0 * s->b[c][i]) + s->right[i] * dx * dx +
                       s->down[i] * dy * dy;
            }
            if (s->components == 2)
                sum += 2.0 * s->a[1][i] * s->u[0][i] * s->u[1][i];
        }
    return (struct grid_sums){ sum, 0 };
}

/* The squared length of all systems' residuals, or of their b. */
static double total_square(const struct grid_energy *energy, bool of_residual)
{
    double sum = 0;
    for (const struct grid_system *s = energy->systems; s < energy->systems + energy->system_count;
         s++)
        sum += of_residual ? field_residual(s, s->u, s->b, NULL).first
                           : field_dots(s, s->b, s->b, NULL).first;
    return sum;
}

static void report(struct grid_system *system, struct solver_trace *trace, int iteration,
                   double *since)
{
    lap(trace, since, true);
    if (!trace)
        return;
    trace->report(trace, iteration,
                  system->constant + grid_sum_bands(&system->grid, energy_band, system).first,
                  sqrt(field_residual(system, system->u, system->b, NULL).first));
    lap(trace, since, false);
}

bool grid_solve(struct grid_system *system, const struct solver *solver)
{
    struct solver_trace *trace = solver->trace;
    double since = 0, enough = 0, least = INFINITY;
    lap(trace, &since, false);
    struct iteration state = iteration_begin(system, solver);
    int stride = solver->tolerance > 0 ? iteration_stride(&state) : solver->iterations;
    if (solver->tolerance > 0)
        enough = pow(solver->tolerance, 2) * field_dots(system, system->b, system->b, NULL).first;
    report(system, trace, 0, &since);
    bool converged = false;
    for (int stalls = 0; !converged && state.done < solver->iterations;) {
        int batch = MIN(stride, solver->iterations - state.done);
        for (int i = 0; i < batch; i += trace ? 1 : batch) {
            iterate(&state, trace ? 1 : batch);
            report(system, trace, state.done, &since);
        }
        if (solver->tolerance > 0) {
            /* Rounding may hold the residual just above the tolerance. */
            double square = iteration_residual(&state);
            stalls = square >= least && square < 1e6 * enough ? stalls + 1 : 0;
            converged = square <= enough || stalls >= MAX_STALLS;
            least = fmin(least, square);
        }
    }
    lap(trace, &since, true);
    if (trace)
        trace->stage++;
    return converged || solver->tolerance == 0;
}

/* One round, from a linearisation that is up to date. */
static void lower_energy(const struct grid_energy *energy, const struct solver *inner)
{
    struct solver untraced = *inner;
    int repeats = inner->method == SOLVER_DESCENT ? inner->iterations : 1;
    untraced.trace = NULL;
    untraced.iterations /= MAX(repeats, 1);
    for (int i = 0; i < repeats; i++) {
        if (i > 0)
            energy->linearise(energy->context, false);
        for (int k = 0; k < energy->system_count; k++)
            grid_solve(&energy->systems[k], &untraced);
    }
}

bool grid_minimise(const struct grid_energy *energy, const struct solver *inner)
{
    struct solver_trace *trace = inner->trace;
    bool watches = energy->tolerance > 0, converged = false;
    double since = 0, enough = 0;
    lap(trace, &since, false);
    for (int round = 0;; round++) {
        bool last = round == energy->rounds;
        if (!last || watches)
            energy->linearise(energy->context, false);
        double square = watches ? total_square(energy, true) : 0;
        if (watches && round == 0)
            enough = pow(energy->tolerance, 2) * square + ROUNDING * total_square(energy, false);
        converged = watches && square <= enough;
        lap(trace, &since, true);
        if (trace) {
            double value = energy->linearise(energy->context, true);
            trace->report(trace, round, value, sqrt(total_square(energy, true)));
            lap(trace, &since, false);
        }
        if (last || converged)
            break;
        lower_energy(energy, inner);
    }
    if (trace)
        trace->stage++;
    return converged || !watches;
}
