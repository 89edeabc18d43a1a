#include "math/formula_bytes.h"

#include "base/prefetch.h"
#include "math/formula_graph.h"

#include <math.h>

enum { BLOCK = FORMULA_BLOCK, CACHE_LINE = 64 };

#define FOR_BLOCK(expression) \
    _Pragma("GCC unroll 4") for (int i = 0; i < BLOCK; i++) out[i] = (int16_t)(expression)

ALWAYS_INLINE void operate(int16_t *restrict out, const struct formula_node *nodes, int index,
                           const int16_t *blocks)
{
    const int *operands = nodes[index].operands;
    const int16_t *a = blocks + operands[0] * BLOCK, *b = blocks + operands[1] * BLOCK;
    bool factor_first = nodes[operands[0]].operation == OP_CONSTANT &&
                        nodes[operands[0]].constant == (float)(int)nodes[operands[0]].constant;
    int16_t factor = (int16_t)nodes[operands[!factor_first]].constant;
    switch (nodes[index].operation) {
    case OP_add:
        FOR_BLOCK(a[i] + b[i]);
        break;
    case OP_subtract:
        FOR_BLOCK(a[i] - b[i]);
        break;
    case OP_multiply:
        FOR_BLOCK(factor * (factor_first ? b : a)[i]);
        break;
    case OP_abs:
        FOR_BLOCK(abs(a[i]));
        break;
    case OP_min:
        FOR_BLOCK(MIN(a[i], b[i]));
        break;
    default:
        FOR_BLOCK(MAX(a[i], b[i]));
    }
}

ALWAYS_INLINE void widen(int16_t *restrict out, const uint8_t *in, size_t count)
{
    for (size_t i = 0; i < count; i += CACHE_LINE)
        prefetch_next_page(in + i);
    for (size_t i = 0; i < count; i++)
        out[i] = in[i];
}

ALWAYS_INLINE bool narrow(uint8_t *restrict out, const int16_t *in, size_t count)
{
    int16_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        int16_t positive = MAX(in[i], (int16_t)0);
        out[i] = (uint8_t)MIN(positive, (int16_t)UINT8_MAX);
        bits = (int16_t)(bits | in[i]);
    }
    return !(bits & ~UINT8_MAX);
}

bool PER_ISA(formula_on_bytes)(uint8_t *out, const uint8_t *const *in, size_t count,
                               const struct formula *formula, int16_t *blocks)
{
    const struct formula_node *nodes = formula->nodes.items;
    bool fitted = true;
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t length = MIN(count - done, (size_t)BLOCK);
        for (int n = 0, variable = 0; n < (int)formula->nodes.count; n++) {
            int16_t *own = blocks + n * BLOCK;
            if (nodes[n].operation == OP_VARIABLE) {
                widen(own, in[variable++] + done, length);
            } else if (nodes[n].block >= 0 && nodes[n].operation != OP_CONSTANT) {
                operate(own, nodes, n, blocks);
            } else if (nodes[n].block >= 0 && done == 0) {
                int16_t steps = (int16_t)lrintf(nodes[n].constant * UINT8_MAX);
                for (int i = 0; i < BLOCK; i++)
                    own[i] = steps;
            }
        }
        fitted &= narrow(out + done, blocks + formula->results.items[0] * BLOCK, length);
    }
    return fitted;
}
