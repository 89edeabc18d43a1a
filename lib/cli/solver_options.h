/* --solver and --trace, for the tools that minimise an energy on a grid. */
#pragma once

#include "cli/cli.h"
#include "solve/solver.h"

extern int cli_solver_method; /* an enum solver_method */
extern const char *cli_trace_path;

/* Two rows of an option table. */
#define CLI_SOLVER_OPTIONS                                                                 \
    { 0, "solver", "SOLVER", "how the energy is minimised",                                \
      CLI_CHOICE(&cli_solver_method, solver_names) },                                      \
    {                                                                                      \
        0, "trace", "FILE", "write a table of each iteration's energy, residual and time", \
            CLI_FILE(&cli_trace_path)                                                      \
    }

/* Refuses both options unless they apply, as cli_only_with does, and opens the trace. */
void cli_solver_begin(bool applies, const char *cases);

/* The chosen method and the trace, for a new frame. The other fields are zero. */
struct solver cli_solver(long frame);

/* Puts the trace in place. */
void cli_solver_end(void);
