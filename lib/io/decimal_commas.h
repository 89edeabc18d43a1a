/* For plain lists of numbers, where a comma may separate them or be a decimal mark. */
#pragma once

/* Fails if every comma of the line stands inside a word such as 0,5, and it has other words too. */
void refuse_decimal_commas(const char *line, const char *file, long number);
