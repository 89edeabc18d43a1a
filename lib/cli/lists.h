/* Option values that are a list of numbers of no fixed length. */
#pragma once

/* Reads 1 to `most` numbers between commas and returns how many, or 0 if the text is not that. */
int scan_numbers(const char *text, double *numbers, int most);

/* The same for a matrix as people paste it: with semicolons, spaces, line ends and brackets too. */
int scan_loose_numbers(const char *text, double *numbers, int most);
