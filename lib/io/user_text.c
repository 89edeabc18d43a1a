#include "io/user_text.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/number_lines.h"

void output_user_text(struct output *out, const char *text)
{
    char *shown = out->is_terminal ? mask_controls(xprintf("%s", text)) : NULL;
    output_write(out, shown ? shown : text, strlen(shown ? shown : text));
    free(shown);
}

bool passes_for_formula(const char *text)
{
    while (*text == '\'' || is_space(*text))
        text++;
    if (!*text || !text[1] || !strchr("=+-@", *text))
        return false;
    return !is_number(text, &(double){ 0 });
}
