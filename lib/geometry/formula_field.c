#include "geometry/formula_field.h"

#include "base/fail.h"
#include "base/text.h"

struct formula_field formula_field_of(const struct formula *formula, const char *const *names,
                                      int results)
{
    struct formula_field field = { .formula = formula };
    for (size_t v = 0; v < formula->variables.count; v++) {
        const struct formula_variable *variable = &formula->variables.items[v];
        int input = 0;
        while (names[input] && strcmp(names[input], variable->name) != 0)
            input++;
        if (!names[input])
            formula_fail(formula, variable->at, "'%s' is unknown; the variables are %s, %s%s%s",
                         variable->name, names[0], names[1], names[2] ? ", " : "",
                         names[2] ? names[2] : "");
        field.input_of[v] = input;
    }
    if (formula->results.count != (size_t)results)
        fail_usage("the formula must give %s, not %zu",
                   results == 1 ? "one number" : "three numbers, as X, Y, Z",
                   formula->results.count);
    return field;
}

void formula_field_evaluate(const struct formula_field *field, float *const *inputs, size_t count,
                            float *const *results)
{
    const struct formula *formula = field->formula;
    struct formula_machine machine = formula_machine_new(formula);
    for (size_t first = 0; first < count; first += FORMULA_BLOCK) {
        size_t run = MIN(count - first, FORMULA_BLOCK);
        for (int v = 0; v < (int)formula->variables.count; v++)
            formula_bind(&machine, v, inputs[field->input_of[v]] + first);
        formula_run(&machine, run);
        for (int r = 0; r < (int)formula->results.count; r++)
            memcpy(results[r] + first, formula_result(&machine, r), run * sizeof(float));
    }
    formula_machine_free(&machine);
}
