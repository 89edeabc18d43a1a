/* Formulas as people type them, evaluated in floats a block of points at a time.
 *
 *   d = hypot(u, v); d < 1 ? cos(d) : 0, 2 * u        two results, in the variables u and v
 *
 * Any name that is not a function, a constant or defined in the text is a variable, whose meaning
 * is the caller's business. NaN is unknown, and spreads. imgcalc(1) describes the language. */
#pragma once

#include "base/memory.h"

enum { FORMULA_BLOCK = 512 }; /* points in one run */

struct formula_variable {
    char *name;     /* may have a suffix, as in a.r or a[2] */
    const char *at; /* its first use, for formula_fail */
    int node;
};

struct formula {
    const char *text;
    LIST(struct formula_variable) variables;
    LIST(int) results;
    LIST(struct formula_node) nodes; /* operands come before their uses */
    int block_count;                 /* of values that are alive at once */
};

/* The text must outlast the formula. A malformed one is a usage error that names the place. */
struct formula *formula_parse(const char *text);
void formula_free(struct formula *formula);

/* A usage error about the place `at` in the text. */
_Noreturn void formula_fail(const struct formula *formula, const char *at, const char *format, ...)
    PRINTF_LIKE(3);

/* Sets used[v] to whether the result depends on variable v. */
void formula_find_uses(const struct formula *formula, int result, bool *used);

/* What a result is sure to be, if it is known, given the same of each variable. */
enum formula_range { RANGE_TRUTH, RANGE_WHOLE, RANGE_REAL };
enum formula_range formula_range(const struct formula *formula, int result,
                                 const enum formula_range *variables);

/* The first constant that is compared with something that never gets so large, or else 0.
 * `limits` has the greatest size of each variable, which may be infinite. */
float formula_constant_out_of_reach(const struct formula *formula, const float *limits);

/* The work for each point, in additions. */
int formula_cost(const struct formula *formula);

/* Working memory for one thread. */
struct formula_machine {
    const struct formula *formula;
    bool tolerant; /* comparisons take values that differ by rounding alone as equal */
    float **values;
    float *blocks;
};

struct formula_machine formula_machine_new(const struct formula *formula);
void formula_machine_free(struct formula_machine *machine);

/* The values must be readable up to a multiple of MAX_LANES. A binding lasts until the next. */
static inline void formula_bind(struct formula_machine *machine, int variable, const float *values)
{
    machine->values[machine->formula->variables.items[variable].node] = (float *)values;
}

/* For up to FORMULA_BLOCK points. */
void formula_run(struct formula_machine *machine, size_t count);

/* Valid until the next run. It may be a variable's own values. */
static inline const float *formula_result(const struct formula_machine *machine, int result)
{
    return machine->values[machine->formula->results.items[result]];
}
