#include "io/number_lines.h"

#include "base/fail.h"
#include "base/text.h"

#include <string.h>

bool is_number(const char *text, double *value)
{
    const char *end = scan_real(text, value);
    return end && !*end;
}

bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = { "#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                          "#NUM!",   "#REF!", "#VALUE!" };
    for (int i = 0; *text == '#' && i < COUNT(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

void check_number_line(const char *line, const char *file, long number)
{
    if (is_spreadsheet_error(line))
        fail_at(file, number, "'%.*s' is not a number", (int)strcspn(line, " \t,;\r\n"), line);
    const char *first = NULL;
    size_t first_length = 0, words = 0;
    for (size_t length; !is_line_end(*(line += strspn(line, " \t;\""))) && *line != '#';
         line += length, words++) {
        length = strcspn(line, " \t;\"\r\n");
        if (!memchr(line, ',', length))
            continue;
        const char *comma = scan_integer(line, &(int64_t){ 0 });
        if (!comma || *comma != ',' || !is_digit(comma[1]) ||
            scan_real(comma + 1, &(double){ 0 }) != line + length || memchr(line, '.', length))
            return;
        first_length = first ? first_length : length;
        first = first ? first : line;
    }
    if (first && words > 1)
        fail_at(file, number, "'%.*s' seems to have a decimal comma; write decimal points",
                (int)MIN(first_length, 40), first);
}
