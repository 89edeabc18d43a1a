#include "color/names.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

/* The values are CSS's. */
static const struct {
    const char *name, *hex;
} named[] = {
    { "black", "#000" },     { "white", "#fff" },     { "gray", "#808080" },
    { "grey", "#808080" },   { "red", "#f00" },       { "lime", "#0f0" },
    { "green", "#008000" },  { "blue", "#00f" },      { "yellow", "#ff0" },
    { "cyan", "#0ff" },      { "magenta", "#f0f" },   { "orange", "#ffa500" },
    { "purple", "#800080" }, { "none", "#00000000" }, { "transparent", "#00000000" },
};

static bool parse_hex(const char *digits, double rgba[4])
{
    size_t count = strlen(digits), each = count == 3 ? 1 : 2;
    if (strspn(digits, "0123456789abcdefABCDEF") != count ||
        (count != 3 && count != 6 && count != 8))
        return false;
    for (size_t i = 0; i < count; i += each)
        rgba[i / each] =
            (double)strtol((char[]){ digits[i], digits[i + each - 1], 0 }, NULL, 16) / 255;
    return true;
}

bool parse_color(const char *text, double rgba[4])
{
    for (int i = 0; i < COUNT(named); i++)
        if (strcasecmp(text, named[i].name) == 0)
            text = named[i].hex;
    rgba[3] = 1;
    if (*text == '#')
        return parse_hex(text + 1, rgba);
    int count = 0;
    do
        text = scan_level(skip_blanks(text + (count > 0)), &rgba[count]);
    while (++count < 4 && text && *text == ',');
    if (count == 1)
        rgba[1] = rgba[2] = rgba[0];
    return text && !*text && count != 2;
}
