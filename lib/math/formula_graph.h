/* Private to the formula files: the graph that the parser builds and the machine runs. */
#pragma once

#include "base/isa.h"
#include "math/formula.h"

/* Each is X(name, operands, least range, greatest range, cost). Between those two, a result has
 * the widest range of its operands. */
#define FORMULA_OPERATIONS(X)      \
    X(add, 2, WHOLE, REAL, 1)      \
    X(subtract, 2, WHOLE, REAL, 1) \
    X(multiply, 2, TRUTH, REAL, 1) \
    X(divide, 2, REAL, REAL, 3)    \
    X(mod, 2, WHOLE, REAL, 6)      \
    X(pow, 2, REAL, REAL, 20)      \
    X(less, 2, TRUTH, TRUTH, 4)    \
    X(equal, 2, TRUTH, TRUTH, 4)   \
    X(both, 2, TRUTH, TRUTH, 2)    \
    X(deny, 1, TRUTH, TRUTH, 1)    \
    X(known, 1, TRUTH, TRUTH, 1)   \
    X(choose, 3, TRUTH, REAL, 2)   \
    X(min, 2, TRUTH, REAL, 1)      \
    X(max, 2, TRUTH, REAL, 1)      \
    X(abs, 1, TRUTH, REAL, 1)      \
    X(floor, 1, WHOLE, WHOLE, 3)   \
    X(round, 1, WHOLE, WHOLE, 3)   \
    X(sqrt, 1, REAL, REAL, 4)      \
    X(exp, 1, REAL, REAL, 8)       \
    X(log, 1, REAL, REAL, 10)      \
    X(log2, 1, REAL, REAL, 16)     \
    X(sin, 1, REAL, REAL, 10)      \
    X(cos, 1, REAL, REAL, 10)      \
    X(atan2, 2, REAL, REAL, 10)

#define OPERATION_ENUMERATOR(name, ...) OP_##name,
enum operation { FORMULA_OPERATIONS(OPERATION_ENUMERATOR) OP_CONSTANT, OP_VARIABLE };

struct operation_facts {
    int operands;
    enum formula_range least, greatest;
    int cost;
};
extern const struct operation_facts operation_facts[];

struct formula_node {
    enum operation operation;
    int operands[3]; /* any spare ones repeat the first */
    float constant;
    int block; /* where the machine keeps it; -1 for a variable or what no result needs */
};

/* Each returns a node. Constants are folded, and what is written twice is computed once. */
int formula_constant(struct formula *formula, float value);
int formula_variable(struct formula *formula, const char *at, size_t length);
int formula_operation(struct formula *formula, enum operation operation, const int *operands);

/* Once the results are known. */
void formula_assign_blocks(struct formula *formula);

typedef void operation_fn(float *out, const float *a, const float *b, const float *c, size_t count,
                          bool tolerant);
struct operation_kernels {
    operation_fn *run[OP_CONSTANT];
};
ISA_DECLARE(const struct operation_kernels, operation_kernels);
