#include "math/formula_graph.h"

#include "base/fail.h"

#include <math.h>

enum { MAX_NODES = 1 << 14 };

#define OPERATION_FACTS(name, operands, least, greatest, cost) \
    { operands, RANGE_##least, RANGE_##greatest, cost },
const struct operation_facts operation_facts[OP_VARIABLE + 1] = { FORMULA_OPERATIONS(
    OPERATION_FACTS) };

static bool is_same(const struct formula_node *a, const struct formula_node *b)
{
    if (a->operation != b->operation || a->operation == OP_VARIABLE)
        return false;
    if (a->operation == OP_CONSTANT)
        return a->constant == b->constant;
    return memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static int intern(struct formula *formula, struct formula_node node)
{
    for (size_t i = 0; i < formula->nodes.count; i++)
        if (is_same(&formula->nodes.items[i], &node))
            return (int)i;
    if (formula->nodes.count == MAX_NODES)
        fail_usage("the formula is past the limit of %d terms", MAX_NODES);
    *LIST_ADD(formula->nodes) = node;
    return (int)formula->nodes.count - 1;
}

int formula_constant(struct formula *formula, float value)
{
    return intern(formula, (struct formula_node){ .operation = OP_CONSTANT, .constant = value });
}

int formula_variable(struct formula *formula, const char *at, size_t length)
{
    for (size_t i = 0; i < formula->variables.count; i++) {
        const struct formula_variable *known = &formula->variables.items[i];
        if (strncmp(known->name, at, length) == 0 && !known->name[length])
            return known->node;
    }
    int node = intern(formula, (struct formula_node){ .operation = OP_VARIABLE });
    *LIST_ADD(formula->variables) = (struct formula_variable){ xstrndup(at, length), at, node };
    return node;
}

/* By squaring, which is quicker than pow and exact for whole numbers. */
static int whole_power(struct formula *formula, int base, int exponent)
{
    if (exponent == 1)
        return base;
    int half = whole_power(formula, base, exponent / 2);
    int square = formula_operation(formula, OP_multiply, (int[3]){ half, half });
    return exponent % 2 ? formula_operation(formula, OP_multiply, (int[3]){ square, base })
                        : square;
}

int formula_operation(struct formula *formula, enum operation operation, const int *operands)
{
    struct formula_node node = { .operation = operation };
    float constants[3][MAX_LANES] = { { 0 } }, folded[MAX_LANES];
    bool is_constant[3];
    for (int i = 0; i < 3; i++) {
        node.operands[i] = operands[i < operation_facts[operation].operands ? i : 0];
        const struct formula_node *operand = &formula->nodes.items[node.operands[i]];
        is_constant[i] = operand->operation == OP_CONSTANT;
        constants[i][0] = operand->constant;
    }
    float exponent = operation == OP_pow && is_constant[1] ? constants[1][0] : 0;
    if (exponent >= 1 && exponent <= 32 && exponent == floorf(exponent))
        return whole_power(formula, operands[0], (int)exponent);
    if (exponent == 0.5F)
        return formula_operation(formula, OP_sqrt, operands);
    if (!is_constant[0] || !is_constant[1] || !is_constant[2])
        return intern(formula, node);
    operation_fn *run = ISA_PICK(operation_kernels)->run[operation];
    run(folded, constants[0], constants[1], constants[2], 1, false);
    return formula_constant(formula, folded[0]);
}

/* For each node, the last that reads it on the way to these results, or 0. The caller frees it. */
static int *find_last_readers(const struct formula *formula, const int *results, size_t count)
{
    int *last = xcalloc(formula->nodes.count, sizeof(int));
    for (size_t i = 0; i < count; i++)
        last[results[i]] = MAX_NODES;
    for (int i = (int)formula->nodes.count - 1; i >= 0; i--) {
        const struct formula_node *node = &formula->nodes.items[i];
        for (int k = 0; last[i] && k < operation_facts[node->operation].operands; k++)
            last[node->operands[k]] = MAX(last[node->operands[k]], i);
    }
    return last;
}

/* A block is used again once its last reader has run, so that the values stay in the cache. */
void formula_assign_blocks(struct formula *formula)
{
    int *last = find_last_readers(formula, formula->results.items, formula->results.count);
    int *spare = xcalloc(formula->nodes.count, sizeof(int)), spares = 0;
    for (int i = 0; i < (int)formula->nodes.count; i++) {
        struct formula_node *node = &formula->nodes.items[i];
        node->block = -1;
        if (!last[i] || node->operation == OP_VARIABLE)
            continue;
        for (int k = 0; k < operation_facts[node->operation].operands; k++) {
            const struct formula_node *operand = &formula->nodes.items[node->operands[k]];
            if (last[node->operands[k]] == i && operand->operation < OP_CONSTANT) {
                spare[spares++] = operand->block;
                last[node->operands[k]] = 0;
            }
        }
        bool reuses = spares && node->operation != OP_CONSTANT;
        node->block = reuses ? spare[--spares] : formula->block_count++;
    }
    free(spare);
    free(last);
}

void formula_free(struct formula *formula)
{
    for (size_t i = 0; i < formula->variables.count; i++)
        free(formula->variables.items[i].name);
    free(formula->variables.items);
    free(formula->results.items);
    free(formula->nodes.items);
    free(formula);
}

void formula_find_uses(const struct formula *formula, int result, bool *used)
{
    int *last = find_last_readers(formula, &formula->results.items[result], 1);
    for (size_t i = 0; i < formula->variables.count; i++)
        used[i] = last[formula->variables.items[i].node];
    free(last);
}

static enum formula_range range_of(const struct formula_node *nodes, int index,
                                   const enum formula_range *ranges)
{
    const struct formula_node *node = &nodes[index];
    if (node->operation == OP_CONSTANT)
        return node->constant == 0 || node->constant == 1 ? RANGE_TRUTH
               : node->constant == floorf(node->constant) ? RANGE_WHOLE
                                                          : RANGE_REAL;
    const struct operation_facts *facts = &operation_facts[node->operation];
    bool inverts = node->operation == OP_subtract && nodes[node->operands[0]].constant == 1;
    enum formula_range range = inverts ? RANGE_TRUTH : facts->least;
    for (int k = node->operation == OP_choose; k < facts->operands; k++)
        range = MAX(range, ranges[node->operands[k]]);
    return MIN(range, facts->greatest);
}

enum formula_range formula_range(const struct formula *formula, int result,
                                 const enum formula_range *variables)
{
    enum formula_range *ranges = xcalloc(formula->nodes.count, sizeof *ranges);
    int last = formula->results.items[result];
    for (int i = 0, variable = 0; i <= last; i++)
        ranges[i] = formula->nodes.items[i].operation == OP_VARIABLE
                        ? variables[variable++]
                        : range_of(formula->nodes.items, i, ranges);
    enum formula_range range = ranges[last];
    free(ranges);
    return range;
}

/* Of a node's size, from those of its operands. */
static float limit_of(const struct formula_node *node, const float *limits)
{
    float a = limits[node->operands[0]], b = limits[node->operands[1]];
    switch (node->operation) {
    case OP_CONSTANT:
        return fabsf(node->constant);
    case OP_add:
    case OP_subtract:
        return a + b;
    case OP_multiply:
        return a * b;
    case OP_abs:
    case OP_min:
    case OP_max:
        return MAX(a, b);
    case OP_sqrt:
        return sqrtf(a);
    default:
        return INFINITY;
    }
}

float formula_constant_out_of_reach(const struct formula *formula, const float *limits)
{
    const struct formula_node *nodes = formula->nodes.items;
    float *sizes = xcalloc(formula->nodes.count, sizeof *sizes), found = 0;
    for (size_t i = 0; i < formula->nodes.count && !found; i++) {
        const int *sides = nodes[i].operands;
        sizes[i] = nodes[i].operation == OP_VARIABLE ? *limits++ : limit_of(&nodes[i], sizes);
        bool compares = nodes[i].operation == OP_less || nodes[i].operation == OP_equal;
        for (int k = 0; k < 2 && compares; k++)
            if (nodes[sides[k]].operation == OP_CONSTANT && sizes[sides[k]] > sizes[sides[!k]])
                found = nodes[sides[k]].constant;
    }
    free(sizes);
    return found;
}

int formula_cost(const struct formula *formula)
{
    int cost = 0;
    for (size_t i = 0; i < formula->nodes.count; i++)
        if (formula->nodes.items[i].block >= 0)
            cost += operation_facts[formula->nodes.items[i].operation].cost;
    return cost;
}

struct formula_machine formula_machine_new(const struct formula *formula)
{
    struct formula_machine machine = { .formula = formula,
                                       .values = xcalloc(formula->nodes.count, sizeof(float *)),
                                       .blocks = buffer_alloc((size_t)formula->block_count *
                                                              FORMULA_BLOCK * sizeof(float)) };
    for (size_t i = 0; i < formula->nodes.count; i++) {
        const struct formula_node *node = &formula->nodes.items[i];
        if (node->block < 0)
            continue;
        machine.values[i] = machine.blocks + (size_t)node->block * FORMULA_BLOCK;
        for (int k = 0; node->operation == OP_CONSTANT && k < FORMULA_BLOCK; k++)
            machine.values[i][k] = node->constant;
    }
    return machine;
}

void formula_machine_free(struct formula_machine *machine)
{
    free(machine->values);
    buffer_free(machine->blocks);
}

void formula_run(struct formula_machine *machine, size_t count)
{
    const struct operation_kernels *kernels = ISA_PICK(operation_kernels);
    float **values = machine->values;
    for (size_t i = 0; i < machine->formula->nodes.count; i++) {
        const struct formula_node *node = &machine->formula->nodes.items[i];
        if (node->operation < OP_CONSTANT && node->block >= 0)
            kernels->run[node->operation](values[i], values[node->operands[0]],
                                          values[node->operands[1]], values[node->operands[2]],
                                          count, machine->tolerant);
    }
}
