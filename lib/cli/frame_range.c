#include "cli/frame_range.h"

#include "base/fail.h"
#include "base/text.h"

struct frame_range frame_range_parse(const char *text)
{
    struct frame_range range = ALL_FRAMES;
    int64_t *fields[] = { &range.first, &range.last, &range.step };
    const char *at = text;
    int count = 0;
    do {
        at += count > 0;
        at = is_digit(*at) ? scan_integer(at, fields[count]) : at;
    } while (++count < COUNT(fields) && *at == ':');
    if (count == 1)
        range.last = range.first;
    if (*at || at == text || range.last < range.first || range.step < 1)
        fail_usage("--frames takes N, A:B or A:B:STEP, counting from 0, not '%s'", text);
    return range;
}
