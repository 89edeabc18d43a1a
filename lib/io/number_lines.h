/* Plain lists of numbers, in which a comma separates and # starts a comment, and what spreadsheets
 * make of them. */
#pragma once

#include "base/common.h"

/* Whether all of the text is one finite number. */
bool is_number(const char *text, double *value);

/* Whether the text starts as #DIV/0! or its like, which is not meant for a comment. */
bool is_spreadsheet_error(const char *text);

/* Fails if the line starts with such an error; or if each of its commas stands inside a word such
 * as 0,5 and it has several words. */
void check_number_line(const char *line, const char *file, long number);
