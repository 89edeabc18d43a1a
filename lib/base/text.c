#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

const char *scan_unusual_real(const char *text, double *value)
{
    const char *first = text + (*text == '-' || *text == '+');
    if (!is_digit(*first) && *first != '.')
        return NULL;
    char *end;
    *value = strtod(text, &end);
    return end > text && isfinite(*value) ? end : NULL;
}

const char *scan_level(const char *text, double *value)
{
    double divisor = 1;
    const char *end = scan_real(text, value);
    if (end && *end == '%') {
        divisor = 100;
        end++;
    } else if (end && *end == '/') {
        end = scan_real(end + 1, &divisor);
    }
    if (!end || divisor == 0)
        return NULL;
    *value /= divisor;
    return end;
}

int quotable_length(const char *text)
{
    int length = 0;
    while (length < 40 && text[length] && !is_space(text[length]))
        length++;
    return length;
}

long line_number(const char *text, const char *at)
{
    long line = 1;
    for (; text < at; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

int name_index(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

enum { LONGEST_NAME = 64 };

static int edit_distance(const char *a, const char *b)
{
    int length = (int)strnlen(b, LONGEST_NAME), row[LONGEST_NAME + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *suggest_name(const char *const *names, const char *name)
{
    const char *nearest = NULL;
    int least = (int)strnlen(name, LONGEST_NAME) / 2 + 1;
    for (; *names; names++) {
        int distance = edit_distance(*names, name);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest ? xprintf("; did you mean '%s'?", nearest) : "";
}
