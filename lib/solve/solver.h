/* Minimising a grid's energy by a chosen method. */
#pragma once

#include "solve/grid.h"

enum solver_method {
    SOLVER_FASTEST, /* for the caller to replace; left as it is, it means SOLVER_MULTIGRID_CG */
    SOLVER_JACOBI,
    SOLVER_GAUSS_SEIDEL,
    SOLVER_SOR,
    SOLVER_CG,
    SOLVER_DIAGONAL_CG,
    SOLVER_MULTIGRID_CG,
    SOLVER_CASCADIC,
    SOLVER_V_CYCLE,
    SOLVER_W_CYCLE,
    SOLVER_FULL_MULTIGRID,
    SOLVER_DESCENT
};

extern const char *const solver_names[];

/* Where progress is reported. The clock stops while it is measured and reported. */
struct solver_trace {
    void (*report)(const struct solver_trace *trace, int iteration, double energy, double residual);
    long frame;
    int stage;      /* counts the frame's minimisations from 0 */
    double seconds; /* spent in them so far */
};

struct solver {
    enum solver_method method;
    int iterations;   /* at most so many sweeps, steps or cycles for a quadratic energy */
    double tolerance; /* enough once the residual is this share of b; 0 never measures it */
    float omega;      /* for SOR; 0 estimates the best */
    struct solver_trace *trace; /* or NULL */
};

/* Improves system->u. Returns false if a tolerance was set and the iterations ran out first. */
bool grid_solve(struct grid_system *system, const struct solver *solver);

/* How many iterations of a method do about as much for a rough solution as `sweeps` of SOR. */
int solver_iterations_like(enum solver_method method, int sweeps);

/* An energy that is not quadratic. It spans one system, or several of one
 * size, such as a picture's channels. */
struct grid_energy {
    struct grid_system *systems;
    int system_count;
    /* Sets A, b and w to those of a quadratic that touches the energy from above at the present u.
     * Returns the energy there if `measure` is set. */
    double (*linearise)(void *context, bool measure);
    void *context;
    int rounds;       /* at most */
    double tolerance; /* enough once the residual is this share of the first; or 0 */
};

/* Lagged diffusivity: each round linearises and runs `inner` on the result. With SOLVER_DESCENT
 * it is gradient descent, which linearises before each of the inner iterations. The trace gets a
 * row for each round. Returns false if a tolerance was set and the rounds ran out first. */
bool grid_minimise(const struct grid_energy *energy, const struct solver *inner);
