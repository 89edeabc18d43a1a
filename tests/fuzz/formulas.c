/* Formulas, parsed and run on awkward values; or after an @, a light path expression. */
#include "harness.h"

#include "math/formula.h"
#include "trace/path_expression.h"

#include <math.h>

enum { POINTS = 16 };

void fuzz_target(const char *bytes, size_t size)
{
    static const float values[3 * POINTS] = {
        0, 1, -1, 0.5F, NAN, 1e30F, -1e30F, 255, 1e-40F, -0.0F, 3e9F, -3e9F, 2, 1e5F, -7.25F, 3e38F
    };
    if (size && *bytes == '@') {
        REQUIRE(!path_automaton_of(bytes + 1).accepts[PATH_DEAD]);
        return;
    }
    struct formula *formula = formula_parse(bytes);
    size_t count = formula->variables.count;
    bool *used = xcalloc(count, sizeof *used);
    enum formula_range *ranges = xcalloc(count, sizeof *ranges);
    struct formula_machine machine = formula_machine_new(formula);
    for (size_t i = 0; i < count; i++) {
        formula_bind(&machine, (int)i, values + i % POINTS);
        ranges[i] = i % 3;
    }
    machine.tolerant = count % 2;
    formula_run(&machine, POINTS);
    REQUIRE(formula->results.count > 0 && formula_cost(formula) >= 0);
    for (int i = 0; i < (int)MIN(formula->results.count, 8); i++) {
        fuzz_touch(formula_result(&machine, i), POINTS * sizeof(float));
        formula_find_uses(formula, i, used);
        formula_range(formula, i, ranges);
    }
    formula_machine_free(&machine);
    free(ranges);
    free(used);
    formula_free(formula);
}
