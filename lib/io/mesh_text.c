/* Words, numbers and messages for the mesh formats that are text. */
#include "base/fail.h"
#include "base/message.h"
#include "io/mesh_formats.h"

#include <strings.h>

void document_fail(const struct document *file, const char *at, const char *format, ...)
{
    FORMAT_INTO(cause, format);
    fail_at(file->name, line_number(file->begin, at), "%s", cause);
}

void refuse_number(const struct document *file, const char *at)
{
    int length = quotable_length(at);
    if (skip_spaces(at) >= file->end)
        document_fail(file, at, "truncated: the file ends where a number is expected");
    if (length == 0 || *at == '#')
        document_fail(file, at, "too few numbers on the line");
    if (memchr(at, ',', length))
        document_fail(file, at, "'%.*s' has a comma; export with decimal points and spaces", length,
                      at);
    document_fail(file, at, "'%.*s' is not a finite number", length, at);
}

bool take_keyword(const char **at, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncasecmp(*at, keyword, length) != 0 || ((*at)[length] && !is_space((*at)[length])))
        return false;
    *at = skip_blanks(*at + length);
    return true;
}

char *rest_of_line(const char *at)
{
    /* 3ds Max names materials "Material #25", so a # before a digit starts no comment. */
    const char *end = at;
    while (!is_line_end(*end) &&
           !(*end == '#' && end > at && is_blank(end[-1]) && !is_digit(end[1])))
        end++;
    while (end > at && is_blank(end[-1]))
        end--;
    return xstrndup(at, (size_t)(end - at));
}
