#include "cli/lists.h"

#include "base/text.h"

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
