#include "math/formula_bytes.h"

#include "math/formula_graph.h"

#include <math.h>

enum { MOST_NODES = 64 };

static bool is_whole_constant(const struct formula_node *node)
{
    return node->operation == OP_CONSTANT && node->constant == floorf(node->constant);
}

/* The greatest size of a node in 255ths, given those before it. NaN if it may not be whole. */
static float bound_of(const struct formula_node *nodes, int index, const float *bounds)
{
    const struct formula_node *node = &nodes[index];
    float steps = fabsf(node->constant * UINT8_MAX);
    int a = node->operands[0], b = node->operands[1];
    switch (node->operation) {
    case OP_VARIABLE:
        return UINT8_MAX;
    case OP_CONSTANT:
        return fabsf(steps - rintf(steps)) <= steps * 0x1p-22F ? steps : NAN;
    case OP_add:
    case OP_subtract:
        return bounds[a] + bounds[b];
    case OP_multiply:
        return is_whole_constant(&nodes[a]) || is_whole_constant(&nodes[b])
                   ? bounds[a] * bounds[b] / UINT8_MAX
                   : NAN;
    case OP_abs:
    case OP_min:
    case OP_max:
        return MAX(bounds[a], bounds[b]);
    default:
        return NAN;
    }
}

bool formula_suits_bytes(const struct formula *formula)
{
    float bounds[MOST_NODES];
    bool suits = formula->results.count == 1 && formula->nodes.count <= MOST_NODES;
    for (int i = 0; suits && i < (int)formula->nodes.count; i++) {
        const struct formula_node *node = &formula->nodes.items[i];
        bool is_needed = node->block >= 0 || node->operation == OP_VARIABLE;
        bounds[i] = is_needed ? bound_of(formula->nodes.items, i, bounds) : 0;
        suits = bounds[i] < INT16_MAX;
    }
    return suits;
}
