/* Formulas that take whole 255ths to whole 255ths, such as abs(a - b), evaluated exactly in
 * 16-bit integers. Every variable is a run of bytes. */
#pragma once

#include "base/isa.h"
#include "math/formula.h"

/* Whether the formula is one of those, with one result. */
bool formula_suits_bytes(const struct formula *formula);

/* `in` is by variable. `blocks` holds FORMULA_BLOCK values for each node. The results are
 * held to [0, 255]; returns whether all were there already. */
typedef bool formula_on_bytes_fn(uint8_t *out, const uint8_t *const *in, size_t count,
                                 const struct formula *formula, int16_t *blocks);
ISA_DECLARE(formula_on_bytes_fn, formula_on_bytes);
