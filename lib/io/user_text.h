/* Names and labels on their way out, where they must stay text. */
#pragma once

#include "io/output.h"

/* As it is, but on a terminal with ? for each control. */
void output_user_text(struct output *out, const char *text);

/* Whether a spreadsheet would run this cell, once any apostrophes before it were gone. Tables give
 * such a cell one more apostrophe, and their reader takes it off. */
bool passes_for_formula(const char *text);
