/* A formula evaluated at many points, for the shapes that are given by one. */
#pragma once

#include "math/formula.h"

struct formula_field {
    const struct formula *formula;
    int input_of[3]; /* for each variable, its place among the names */
};

/* A variable that is not among the names, of which there are up to 3, is a usage error. So is
 * another number of results. */
struct formula_field formula_field_of(const struct formula *formula, const char *const *names,
                                      int results);

/* The planes of inputs go by name, and have room for MAX_LANES more. Any thread may call this. */
void formula_field_evaluate(const struct formula_field *field, float *const *inputs, size_t count,
                            float *const *results);
