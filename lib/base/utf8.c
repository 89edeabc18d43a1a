#include "base/utf8.h"

#include <string.h>

/* The C library's decoder would depend on the locale, and take the heap. */
int utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    *code = (uint8_t)*text;
    if (*code < 0x80)
        return 1;
    int length = __builtin_clz(~(*code << 24));
    if (length < 2 || length > 4)
        return 0;
    *code &= 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3F);
    }
    return *code >= least[length] && *code <= 0x10FFFF && *code >> 11 != 0xD800 >> 11 ? length : 0;
}

bool is_utf8(const char *text)
{
    for (int length; *text; text += length)
        if (!(length = utf8_decode(text, &(uint32_t){ 0 })))
            return false;
    return true;
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

char *mask_controls(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        uint32_t code;
        int length = utf8_decode(from, &code);
        if (length && !is_control(code))
            to = (char *)memmove(to, from, length) + length;
        else
            *to++ = '?';
        from += MAX(length, 1);
    }
    *to = 0;
    return text;
}
