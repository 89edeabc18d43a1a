#include "solve/iteration.h"

#include "solve/fields.h"
#include "solve/multigrid.h"

#include <math.h>

#define JACOBI_DAMPING 0.9 /* undamped, a chessboard pattern would hardly decay */
enum { CASCADE_STEPS = 6, MAX_CASCADE_DOUBLINGS = 5 };

static bool is_conjugate(const struct iteration *state)
{
    return state->method >= SOLVER_CG && state->method <= SOLVER_CASCADIC;
}

static struct grid_sums coefficient_sums(void *context, int begin, int end)
{
    const struct grid_system *s = context;
    const float *last = s->a[s->components == 1 ? 0 : 2];
    struct grid_sums sums = { 0 };
    for (int y = begin; y < end; y += 3)
        for (size_t i = y * s->grid.stride; i < (y + 1) * s->grid.stride; i += 3) {
            sums.first += 2 * (s->right[i] + s->down[i]);
            sums.second += MIN(s->a[0][i], last[i]);
        }
    return sums;
}

/* Young's formula, with the rate at which Jacobi's method would remove a constant error. */
static float estimate_omega(struct grid_system *system)
{
    struct grid_sums sums = grid_sum_bands(&system->grid, coefficient_sums, system);
    double rate = sums.first > 0 ? sums.first / (sums.first + sums.second) : 0;
    return (float)fmin(2 / (1 + sqrt(1 - rate * rate)), 1.95);
}

struct iteration iteration_begin(struct grid_system *system, const struct solver *solver)
{
    struct iteration state = { .system = system, .method = solver->method, .omega = 1 };
    if (state.method == SOLVER_FASTEST)
        state.method = SOLVER_MULTIGRID_CG;
    if (state.method == SOLVER_SOR)
        state.omega = solver->omega > 0 ? solver->omega : estimate_omega(system);
    return state;
}

/* An approximation of the error that leaves the residual r. */
static float *const *precondition(const struct iteration *state, float *const *r)
{
    if (state->method == SOLVER_CG)
        return r;
    float *const *z = spare_field(state->system, SPARE_STEP);
    if (state->method != SOLVER_MULTIGRID_CG) {
        field_divide(state->system, r, z);
        return z;
    }
    struct grid_system error = *state->system;
    memcpy(error.u, z, sizeof error.u);
    memcpy(error.b, r, sizeof error.b);
    field_mix(&error, z, 0, NULL, 0);
    multigrid_cycle(&error, 1);
    return z;
}

/* In Polak and Ribiere's form, since a multigrid cycle is neither symmetric nor quite linear. */
static void conjugate_step(struct iteration *state)
{
    struct grid_system *system = state->system;
    float *const *r = spare_field(system, SPARE_RESIDUAL);
    float *const *direction = spare_field(system, SPARE_DIRECTION);
    float *const *change = spare_field(system, SPARE_PRODUCT); /* of r along the direction */
    /* Below this, r is mostly rounding, which a singular system would amplify. */
    bool first = !(state->alignment > 0) || state->square < 1e-10 * state->first_square;
    if (first)
        state->first_square = field_residual(system, system->u, system->b, r).first;
    float *const *z = precondition(state, r);
    struct grid_sums dots = field_dots(system, z, r, first ? NULL : change);
    field_mix(system, direction, first ? 0 : state->step * dots.second / state->alignment, z, 1);
    double curvature = -field_residual(system, direction, NULL, change).second;
    bool moves = curvature > 1e-30 && dots.first > 0;
    state->alignment = moves ? dots.first : 0;
    state->step = moves ? dots.first / curvature : 0;
    field_mix(system, system->u, 1, direction, state->step);
    field_mix(system, r, 1, change, state->step);
    state->square = field_dots(system, r, r, NULL).first;
}

/* A level has a quarter of the cells of the one above, so it can afford twice the steps. */
static void improve_by_gradients(struct grid_system *level, int depth)
{
    struct iteration state = { .system = level, .method = SOLVER_DIAGONAL_CG };
    int steps = CASCADE_STEPS << MIN(depth, MAX_CASCADE_DOUBLINGS);
    while (steps-- > 0 && state.square >= 1e-6 * state.first_square)
        conjugate_step(&state);
}

static void improve_by_cycle(struct grid_system *level, int depth)
{
    (void)depth;
    multigrid_cycle(level, 1);
}

/* Along the residual: as it is for steepest descent, or over the diagonal for Jacobi. */
static void residual_step(const struct iteration *state)
{
    struct grid_system *system = state->system;
    float *const *r = spare_field(system, SPARE_RESIDUAL);
    field_residual(system, system->u, system->b, r);
    if (state->method == SOLVER_JACOBI)
        field_divide(system, r, r);
    field_mix(system, system->u, 1, r,
              state->method == SOLVER_JACOBI ? JACOBI_DAMPING : best_step(system, r, r));
}

static void start_on_coarser_grids(const struct iteration *state)
{
    if (state->method < SOLVER_MULTIGRID_CG || state->method > SOLVER_FULL_MULTIGRID)
        return;
    multigrid_prepare(state->system);
    if (state->method == SOLVER_CASCADIC)
        multigrid_climb(state->system, improve_by_gradients);
    if (state->method == SOLVER_FULL_MULTIGRID)
        multigrid_climb(state->system, improve_by_cycle);
}

void iterate(struct iteration *state, int count)
{
    if (state->done == 0)
        start_on_coarser_grids(state);
    state->done += count;
    if (state->method == SOLVER_GAUSS_SEIDEL || state->method == SOLVER_SOR) {
        grid_relax(state->system, count, state->omega);
        return;
    }
    for (int i = 0; i < count; i++) {
        if (is_conjugate(state))
            conjugate_step(state);
        else if (state->method == SOLVER_JACOBI || state->method == SOLVER_DESCENT)
            residual_step(state);
        else
            multigrid_cycle(state->system, state->method == SOLVER_W_CYCLE ? 2 : 1);
    }
}

int iteration_stride(const struct iteration *state)
{
    return state->method <= SOLVER_SOR || state->method == SOLVER_DESCENT ? 6 : 1;
}

double iteration_residual(const struct iteration *state)
{
    struct grid_system *system = state->system;
    return is_conjugate(state) ? state->square
                               : field_residual(system, system->u, system->b, NULL).first;
}
