#include "cli/lists.h"

#include "base/text.h"

#include <string.h>

int scan_numbers(const char *text, double *numbers, int most)
{
    for (int count = 0; count < most; text++) {
        text = scan_level(skip_blanks(text), &numbers[count++]);
        if (!text || (*text && *text != ','))
            return 0;
        if (!*text)
            return count;
    }
    return 0;
}

int scan_loose_numbers(const char *text, double *numbers, int most)
{
    static const char parting[] = " \t\r\n,;[]";
    int count = 0;
    while (*(text += strspn(text, parting))) {
        text = count < most ? scan_level(text, &numbers[count++]) : NULL;
        if (!text || !strchr(parting, *text))
            return 0;
    }
    return count;
}
