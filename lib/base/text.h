/* Scanning numbers and names. Text is NUL-terminated and read in the C locale. */
#pragma once

#include "base/common.h"

#include <stdlib.h>

static inline bool is_digit(int c)
{
    return (unsigned)(c - '0') < 10;
}

/* White space within a line. */
static inline bool is_blank(int c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_line_end(int c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static inline bool is_space(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

const char *scan_unusual_real(const char *text, double *value);

/* Reads a finite decimal number and returns its end, or NULL if there is none. Meshes hold
 * millions of short decimals, and those take one exact division here; strtod is 5 times slower. */
static inline const char *scan_real(const char *text, double *value)
{
    static const double tens[] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18 };
    bool negative = *text == '-';
    const char *first = text + negative, *at = first;
    uint64_t digits = 0;
    ptrdiff_t decimals = 0;
    for (; is_digit(*at); at++)
        digits = digits * 10 + (unsigned)(*at - '0');
    ptrdiff_t count = at - first;
    if (*at == '.')
        for (at++; is_digit(*at); at++, decimals++)
            digits = digits * 10 + (unsigned)(*at - '0');
    count += decimals;
    if (count == 0 || count >= COUNT(tens) || (*at | 0x20) == 'e')
        return scan_unusual_real(text, value);
    *value = (double)(int64_t)digits / tens[decimals] * (1 - 2 * negative);
    return at;
}

/* Reads a whole number, held to about 10^18 in size, and returns its end or NULL. */
static inline const char *scan_integer(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    const char *first = text + (negative || *text == '+'), *at = first;
    uint64_t digits = 0;
    for (; is_digit(*at); at++)
        digits = digits * 10 + (unsigned)(*at - '0');
    if (at - first > 18)
        digits = MIN(strtoull(first, NULL, 10), 1000000000000000000ULL);
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    return at > first ? at : NULL;
}

/* Reads a level: 0.1, 10% or 25/255. */
const char *scan_level(const char *text, double *value);

/* How much of the word at `text` a message should quote. */
int quotable_length(const char *text);

/* The line that `at` is on, counting from 1. */
long line_number(const char *text, const char *at);

/* The place of a name in a NULL-terminated list, in any letter case, or -1. */
int name_index(const char *const *names, const char *name);

/* "; did you mean 'x'?" if a listed name is close, else "". For a message just before failing. */
const char *suggest_name(const char *const *names, const char *name);
